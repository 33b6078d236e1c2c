import numpy as np
import pytest

from support.browser import WEBCAM_NUMBER, chromium, firefox
from support.clips import numbered_frame


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    picture = np.kron(numbered_frame(WEBCAM_NUMBER), np.ones((4, 4, 1), np.uint8))
    is_chromium = request.param == "chromium"
    with chromium(tmp_path_factory.mktemp("webcam"), picture) if is_chromium else firefox() as browser:
        yield browser
