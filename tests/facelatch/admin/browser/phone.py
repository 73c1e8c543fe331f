"""What a person does on a page, by the names that a screen reader would give things."""


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def confirm(page, name):
    press(page.locator("main"), name)
    press(page.get_by_role("dialog"), name)


def follow(page, name):
    with page.expect_event("load"):
        page.get_by_role("link", name=name).click()


def unfold(page, title):
    page.get_by_role("heading", name=title, exact=True).click()


def double_tap(page, name, apart_ms=200):
    """Two taps on one spot, whatever has come to be there for the second."""
    button = page.get_by_role("button", name=name, exact=True)
    button.tap(trial=True)
    box = button.bounding_box()
    spot = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.touchscreen.tap(*spot)
    page.wait_for_timeout(apart_ms)
    page.touchscreen.tap(*spot)
