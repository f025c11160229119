import pytest


@pytest.fixture
def opened(browser, tmp_path):
    """Open a model's page, which must raise no error, open no dialog and ask for no other file."""
    page, troubles = browser.new_page(timezone_id="Asia/Tokyo"), []
    for event in ("pageerror", "dialog", "console"):
        page.on(event, lambda trouble: troubles.append(str(trouble)))
    page.on("request", lambda r: r.url.endswith("tree.html") or troubles.append(r.url))

    def open_page(model, size=(1366, 650)):
        (tmp_path / "tree.html").write_text(model.export("html"), "utf-8")
        page.set_viewport_size({"width": size[0], "height": size[1]})
        page.goto((tmp_path / "tree.html").as_uri())
        return page

    yield open_page
    page.close()
    assert not troubles
