import pytest


@pytest.mark.parametrize("asked", ["category=science&category=Sport", "category=science,Sport"])
def test_a_feed_of_two_categories_has_both(api, asked):
    def ids(query):
        return {item["article_id"] for item in api("GET", f"/feed?k=50&{query}").json()["items"]}

    science, sport = ids("category=science"), ids("category=sport")
    assert set() not in (science, sport)
    assert ids(asked) == science | sport
