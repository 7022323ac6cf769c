def test_a_second_post_to_one_url_overwrites_nothing(api):
    first = api("POST", "/articles", json={"url": "https://x.example/otters", "title": "Otters"})
    assert first.json()["published_at"]
    address = f"/articles/{first.json()['id']}"
    second = api("POST", "/articles", json={"url": "https://x.example/otters", "title": "Otter"})
    assert (second.status_code, "PUT" in second.json()["detail"]) == (409, True)
    assert api("GET", address).json()["title"] == "Otters"
    api("DELETE", address)


def test_replaced_text_can_be_restored_until_the_article_is_erased(api, keys):
    address = "/articles/beavers"
    for title in ("Beavers return", "Beavers leave"):
        api("PUT", address, json={"title": title})
    (version,) = api("GET", f"{address}/versions").json()["items"]
    assert api("GET", f"{address}/versions", key=keys["feed"]).status_code == 403
    restored = api("POST", f"{address}/versions/{version['number']}/restore")
    assert restored.json()["title"] == version["title"] == "Beavers return"

    api("DELETE", address)
    assert api("GET", f"{address}/versions").status_code == 404
    refused = api("PUT", address, json={"title": "Beavers"})
    assert (refused.status_code, "/tombstones" in refused.json()["detail"]) == (409, True)
    assert api("DELETE", f"/tombstones{address}").status_code == 204
    assert api("PUT", address, json={"title": "Beavers"}).status_code == 201
    assert api("GET", f"{address}/versions").json()["items"] == []
    api("DELETE", address)
