import pandas as pd
from playwright.sync_api import expect

from tests.browser.steps import become_admin, button


def test_staff_upload_browse_download_and_remove_a_dataset(page, arena, save):
    become_admin(page, arena)

    def upload(content):
        page.goto(f"{arena.url}/data/")
        page.get_by_label("File").set_input_files(save(content))
        page.get_by_label("Into the dataset").fill("R&D <b>")
        button(page, "Import").click()
        return page.locator(".entries li").first

    expect(upload("left;right;winner\nx;y;perhaps\n")).to_contain_text("line 2: the winner 'perhaps' is unknown")
    entry = upload("left;right;winner\n" + "x;y;left\nx;z;tie\n" * 30_000)
    expect(entry.locator("progress")).to_be_visible()
    expect(entry).to_contain_text("Votes added: 60,000")
    entry.get_by_role("link", name="R&D <b>").click()
    expect(page.locator("main")).to_contain_text("60,000 votes")
    page.get_by_role("link", name="Data", exact=True).click()
    page.get_by_label("Model").fill("z")
    with page.expect_download() as download:
        button(page, "CSV").click()
    assert len(pd.read_csv(download.value.path())) == 30_000
    page.get_by_label("for good").check()
    button(page, "Remove the dataset").click()
    expect(page.get_by_label("Dataset", exact=False).first.locator("option")).to_have_text(["live"])
    assert not list((arena.folder / "data" / "uploads").iterdir())


def test_strangers_cannot_upload_or_remove(page, arena):
    for path in ("upload", "remove"):
        assert page.request.post(f"{arena.url}/data/{path}/", form={"dataset": "live"}).status == 403
