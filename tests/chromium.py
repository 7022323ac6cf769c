"""Starting Chromium: the one on PATH, or else Playwright's own."""

import shutil

# No test sees Chromium's toolbar, and preloading its parts doubles the CPU time of each window.
UNUSED_FEATURES = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,WebUIReloadButton,"
    "PreloadTopChromeWebUI,SpareRendererForSitePerProcess,"
    # This switch replaces Playwright's own, which turns these off.
    "HttpsUpgrades,MediaRouter,OptimizationHints,PaintHolding,RenderDocument,Translate"
)


def launch(playwright):
    arguments = ["--disable-gpu", f"--disable-features={UNUSED_FEATURES}"]
    on_path = shutil.which("chromium") or shutil.which("chromium-browser")
    return playwright.chromium.launch(executable_path=on_path, args=arguments)
