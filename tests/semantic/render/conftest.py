import shutil

import pytest

PHONE = {"viewport": {"width": 390, "height": 720}, "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="package")
def chromium():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("google-chrome")
    assert program, "these tests need Chromium on the PATH"
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def browse(chromium):
    """Every visit must end with no message on the console, no dialog and no request to another place."""
    pages, noise = [], []

    def open_page(address, *, on_phone=False, **settings):
        page = chromium.new_page(
            **(PHONE if on_phone else {"viewport": {"width": 1280, "height": 800}}) | settings
        )
        page.set_default_timeout(20_000)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: noise.append(str(what)))
        own = address.partition("?")[0].partition("#")[0]
        page.on("request", lambda request: request.url.startswith(own) or noise.append(request.url))
        page.goto(address)
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert noise == []


@pytest.fixture
def visit(browse):
    def open_report(project, page="", owner=None, **settings):
        return browse(project.project().report(owner=owner).as_uri() + page, **settings)

    return open_report
