"""Checking a page with axe-core, at the sizes that people use."""

from axe_playwright_python.sync_playwright import Axe

PHONE = {"width": 375, "height": 667}
DESKTOP = {"width": 1280, "height": 800}


def serious_violations(page):
    """One line for each element that breaks a serious or critical rule, on the page as it is now."""
    violations = Axe().run(page).response["violations"]
    return [
        f"{violation['id']} at {node['target']}: {node['failureSummary']}"
        for violation in violations
        for node in violation["nodes"]
        if node["impact"] in ("serious", "critical")
    ]


def scrolls_sideways(page):
    """Whether the page as a whole is wider than its window."""
    return page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")
