"""The Django project behind `newskg serve`: the site, the explorer, the desk and the REST API."""
