# ruff: noqa: RUF012
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("accounts", "0002_draft")]

    operations = [
        migrations.AddField("apikey", "origins", models.TextField(default="")),
        migrations.AddField("apikey", "public_token", models.CharField(default="", max_length=64)),
    ]
