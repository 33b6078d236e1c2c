"""Real Chromium and Firefox, with a fake webcam and none of their background traffic."""

import contextlib
import os
import shutil

from playwright.sync_api import TimeoutError as BrowserTimeoutError
from playwright.sync_api import expect, sync_playwright

from support.needs import need_program
from support.serving import encoded

PATIENCE_MS = 120_000
WEBCAM_NUMBER = 1234  # on the frame that the page tests give Chromium
FLAGS = [
    "--use-fake-device-for-media-stream",
    "--auto-select-tab-capture-source-by-title=Slides",
    "--allow-loopback-in-peer-connection",
    # One unbound socket, in place of one on each address. The switch's name depends on the build.
    "--webrtc-ip-handling-policy=default_public_interface_only",
    "--force-webrtc-ip-handling-policy=default_public_interface_only",
    "--disable-features=WebRtcHideLocalIpsWithMdns,MediaRouter",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    "--no-proxy-server",
    # No name is ever looked up. `camera.test` is loopback under a name that is not a secure context.
    "--host-resolver-rules=MAP camera.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
# Beside Playwright's own, which turn off updates, safe browsing and most reports.
FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,  # no name is ever looked up
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "app.normandy.enabled": False,
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
    "toolkit.telemetry.server": "",
    "browser.region.network.url": "",
    "browser.topsites.contile.enabled": False,
    "dom.push.connection.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "media.peerconnection.default_iceservers": "[]",
    "media.peerconnection.ice.loopback": True,
    "media.peerconnection.ice.obfuscate_host_addresses": False,  # which takes mDNS
    "permissions.default.camera": 1,  # or WebRTC offers only the default route's address
    "media.navigator.streams.fake": True,
    "media.navigator.permission.disabled": True,
}
# A browser offers every address of the machine, and the server would send a check to each. Firefox's
# `media.peerconnection.ice.force_interface` has no effect, so the others are taken out of the offer.
OFFER_ONLY_LOOPBACK = r"""if (window.RTCPeerConnection) {
  const { get } = Object.getOwnPropertyDescriptor(RTCPeerConnection.prototype, "localDescription");
  const others = /^a=candidate:(\S+ ){4}(?!127\.0\.0\.1 ).*\r\n/gm;
  Object.defineProperty(RTCPeerConnection.prototype, "localDescription", {
    get() {
      const own = get.call(this);
      return own && { type: own.type, sdp: own.sdp.replace(others, "") };
    },
  });
}"""
DESCRIBE_PAGE = """() => {
  const video = document.getElementById("lw-video");
  return {
    address: location.href,
    messages: [...document.querySelectorAll("#lw-notice, .lw-problem")].map((each) => each.textContent),
    source: document.querySelector(".lw-sources [aria-pressed=true]")?.textContent,
    track: video?.srcObject?.getVideoTracks()[0].readyState,
    videoWidth: video?.videoWidth,
  };
}"""


@contextlib.contextmanager
def chromium(folder, webcam_rgb):
    webcam = folder / "webcam.mjpeg"
    webcam.write_bytes(encoded(webcam_rgb, "JPEG", quality=92))
    program = need_program("chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        flags = [*FLAGS, f"--use-file-for-fake-video-capture={webcam}"]
        with playwright.chromium.launch(executable_path=program, args=flags) as browser:
            yield browser


@contextlib.contextmanager
def firefox():
    """The stock browser, over WebDriver BiDi. Its webcam shows a changing colour."""
    program = shutil.which("firefox-esr") or need_program("firefox")
    expect.set_options(timeout=PATIENCE_MS)
    with (
        sync_playwright() as playwright,
        playwright.firefox.launch(
            channel="moz-firefox",
            executable_path=program,
            firefox_user_prefs=FIREFOX_PREFERENCES,
            env=os.environ | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"},  # or it ignores the settings server above
        ) as browser,
    ):
        yield browser


def is_firefox(browser):
    return browser.browser_type.name == "firefox"


@contextlib.contextmanager
def tab(browser, *, camera=True, width=1280, height=800, **options):
    """A page in a fresh profile. A script error, or a request that leaves the machine, fails the test."""
    permissions = ["camera"] if camera and not is_firefox(browser) else []  # Firefox's is by preference
    viewport = {"width": width, "height": height}
    with browser.new_context(permissions=permissions, viewport=viewport, **options) as context:
        context.set_default_timeout(PATIENCE_MS)
        page, faults = context.new_page(), []
        page.add_init_script(OFFER_ONLY_LOOPBACK)

        def note_outside(request):
            if not request.url.startswith(("data:", "blob:", "http://127.0.0.1:", "http://camera.test:")):
                faults.append(request.url)

        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", note_outside)
        try:
            yield page
        except (AssertionError, BrowserTimeoutError) as error:
            error.add_note(f"The page: {page.evaluate(DESCRIBE_PAGE)}. Its faults: {faults}")
            raise
        assert not faults


@contextlib.contextmanager
def hung_request(page, pattern):
    """The page's next such request gets no reply, as in a network fault, until the block ends."""
    held = []
    page.route(pattern, lambda route: held.append(route), times=1)
    while not held:
        page.wait_for_event("request")
    try:
        yield
    finally:
        # Playwright cleans up an unsettled route when it is collected, on whichever thread that
        # happens, and a call from the server's thread breaks its connection for the next tests.
        held[0].abort()


def open_page(page, url):
    page.goto(url, wait_until="commit")
    expect(page.locator("#lw-state[data-state]")).to_be_visible()


def add_watch(page, condition):
    page.get_by_label("What to watch for").fill(condition)
    page.get_by_role("button", name="Watch", exact=True).click()


def expect_picture(image, width):
    """It is on show, and has loaded."""
    expect(image).to_be_visible()
    expect(image).to_have_js_property("naturalWidth", width)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def confirm(page, name):
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, name)


def expect_notice(page, text):
    expect(page.locator("#lw-notice")).to_contain_text(text)


def type_question(page, question):
    page.get_by_placeholder("Ask about the video").fill(question)
    page.keyboard.press("Enter")


def ask(page, question):
    """Type a question unlike the last one, and return the locator of its reply."""
    type_question(page, question)
    expect(page.locator(".lw-asked .lw-text").last).to_have_text(question)
    expect(page.get_by_placeholder("Ask about the video")).to_have_value("")
    return page.locator(".lw-reply").last
