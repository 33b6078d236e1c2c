"""Each picture looks as a player shows it."""

import gc
import io
import struct

import av
import numpy as np
import pytest
from PIL import Image, ImageCms

from longwatch.replay._media import (
    VideoError,
    decode_pictures,
    read_frames,
    upright_rgb,
    upright_yuv,
    video_duration,
)
from support.clips import INPUTS, ffmpeg, frame_number, numbered_clip, write_clip

COLOURS = np.array([(200, 30, 30), (30, 160, 60), (30, 60, 200), (230, 140, 30)], np.uint8)
PATCHES = np.tile(np.repeat(COLOURS, 40, axis=0), (96, 1, 1))
TO_BT2020 = np.array([(0.6274, 0.3293, 0.0433), (0.0691, 0.9195, 0.0114), (0.0164, 0.0880, 0.8956)])


def first(path):
    return next(read_frames(path)).rgb


def patches(rgb):
    height, width, _ = rgb.shape
    return rgb[height * 2 // 3, [width * eighth // 8 for eighth in (1, 3, 5, 7)]].astype(int)


def assert_patches(path, expected=COLOURS, tolerance=5):
    """Both as the model sees it and as `publish` sends it, to a receiver that gets no colour tags."""
    picture, _ = next(decode_pictures(path))
    sent = av.VideoFrame.from_ndarray(upright_yuv(picture, 1280).to_ndarray(), format="yuv420p")
    assert patches(first(path)) == pytest.approx(np.array(expected), abs=tolerance)
    assert patches(upright_rgb(sent)) == pytest.approx(np.array(expected), abs=tolerance + 2)


def encoded(folder, name, options, pixels=PATCHES):
    Image.fromarray(pixels).save(folder / "source.png")
    return ffmpeg("-loop 1 -r 4 -t 1 -i", folder / "source.png", options, folder / name)


@pytest.mark.parametrize("name", ["fullrange709.mp4", "hdr_hlg.mov", "anamorphic.mp4", "anim.webp"])
def test_reported_files_have_their_colours(name):
    assert_patches(INPUTS / name)


@pytest.mark.parametrize("span", ["tv", "pc"])
@pytest.mark.parametrize(
    ("matrix", "layout"), [("bt470bg", "yuv420p"), ("bt709", "yuv422p10le"), ("bt2020nc", "yuv444p")]
)
def test_every_matrix_and_range(tmp_path, matrix, layout, span):
    options = f"-vf format={layout}:color_spaces={matrix}:color_ranges={span} -qp 0"
    assert_patches(encoded(tmp_path, "clip.mp4", options))


@pytest.mark.parametrize(("size", "matrix"), [("640:360", "bt470bg"), ("1280:720", "bt709")])
def test_untagged_video_is_bt709_only_in_hd(tmp_path, size, matrix):
    filters = f"scale={size},setsar=1,format=yuv420p:color_spaces={matrix},setparams=colorspace=unknown"
    assert_patches(encoded(tmp_path, "clip.mp4", f"-vf {filters} -preset ultrafast"))


def pq(light):
    power = (light * 203 / 10000) ** (2610 / 16384)
    return ((107 / 128 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


@pytest.mark.parametrize(
    ("transfer", "curve"), [("smpte2084", pq), ("bt709", lambda light: light ** (1 / 2.4))]
)
def test_pq_and_wide_gamut(tmp_path, transfer, curve):
    light = (PATCHES / 255) ** 2.4 @ TO_BT2020.T
    light[:16] = 1
    (curve(light) * 65535).astype("<u2").tofile(tmp_path / "raw")
    tags = f"setparams=color_trc={transfer}:color_primaries=bt2020"
    options = f"-vf format=yuv420p10le:color_spaces=bt2020nc:color_ranges=tv,{tags} -qp 0"
    clip = ffmpeg("-f rawvideo -pix_fmt rgb48le -s 160x96 -i", tmp_path / "raw", options, tmp_path / "a.mkv")
    assert_patches(clip, tolerance=7)  # a step of ten bits in PQ is several of eight in a dark channel
    assert first(clip)[:8].min() >= 245


@pytest.mark.parametrize(("name", "options"), [("a.png", "-update 1"), ("a.avif", "-crf 0 -cpu-used 8")])
def test_an_hdr_picture(tmp_path, name, options):
    light = (PATCHES / 255) ** 2.4
    light[:16] = 1
    (pq(light) * 65535).astype("<u2").tofile(tmp_path / "raw")
    options = f"-vf setparams=color_trc=smpte2084:color_primaries=bt709 {options}"
    picture = ffmpeg("-f rawvideo -pix_fmt rgb48le -s 160x96 -i", tmp_path / "raw", options, tmp_path / name)
    assert_patches(picture)
    assert first(picture)[:8].min() >= 245


def test_an_hdr_avif_keeps_its_ten_bits(tmp_path):
    (pq((PATCHES / 255) ** 2.4 @ TO_BT2020.T) * 65535).astype("<u2").tofile(tmp_path / "raw")
    tags = "setparams=color_trc=smpte2084:color_primaries=bt2020"
    options = f"-vf format=yuv420p10le:color_spaces=bt2020nc:color_ranges=tv,{tags} -crf 0 -cpu-used 8"
    source = "-f rawvideo -pix_fmt rgb48le -s 160x96 -i"
    assert_patches(ffmpeg(source, tmp_path / "raw", options, tmp_path / "a.avif"), tolerance=7)


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_an_hdr_avif_is_turned_once_and_keeps_its_opacity(tmp_path, mode):
    exif, signal = Image.Exif(), (pq((np.rot90(PATCHES) / 255) ** 2.4) * 255).round().astype(np.uint8)
    exif[0x0112], image = 6, Image.fromarray(signal).convert(mode)
    if mode == "RGBA":
        image.putalpha(0)
    image.save(saved := io.BytesIO(), "AVIF", exif=exif, quality=100, subsampling="4:4:4")
    (path := tmp_path / "a.avif").write_bytes(saved.getvalue().replace(b"nclx\0\1\0\x0d", b"nclx\0\1\0\x10"))
    assert first(path).shape == PATCHES.shape
    assert_patches(path, COLOURS if mode == "RGB" else [(255, 255, 255)] * 4, tolerance=7)


@pytest.mark.parametrize(
    "tags", ["bt709:color_ranges=pc", "bt709:color_ranges=tv", "bt470bg:color_ranges=pc"]
)
def test_vp8_has_the_colours_that_its_container_declares(tmp_path, tags):
    assert_patches(encoded(tmp_path, "a.webm", f"-vf format=yuv420p:color_spaces={tags} -c:v libvpx -b:v 1M"))


@pytest.mark.parametrize("suffix", [".ts", ".mp4"])
def test_a_turn_in_the_bitstream_holds_for_every_picture(tmp_path, suffix):
    stored = write_clip(tmp_path / "stored.mp4", [np.rot90(PATCHES, -1)] * 30, fps=10)
    turn = "-c copy -bsf:v h264_metadata=display_orientation=insert:rotate=90"
    clip = ffmpeg("-i", stored, turn, tmp_path / f"turned{suffix}")
    frames = [*read_frames(clip), *read_frames(clip, 1)]
    assert len(frames) == 33 and all(np.abs(patches(rgb) - COLOURS).max() <= 5 for rgb, _ in frames)


def test_a_converted_picture_is_freed_without_a_collection():
    gc.collect()
    gc.disable()
    try:
        before = sum(type(each) is av.VideoFrame for each in gc.get_objects())
        for _ in range(5):
            upright_rgb(av.VideoFrame(16, 16, "yuv420p"))
        assert sum(type(each) is av.VideoFrame for each in gc.get_objects()) == before
    finally:
        gc.enable()


@pytest.mark.parametrize("code", [0, 3, 200])
def test_tags_that_make_no_sense_are_ignored(code):
    picture = av.VideoFrame.from_ndarray(PATCHES, format="rgb24").reformat(format="yuv420p")
    picture.colorspace = picture.color_trc = picture.color_primaries = code
    for each in (picture, upright_yuv(picture, 80)):
        assert patches(upright_rgb(each)) == pytest.approx(COLOURS.astype(int), abs=5)


def test_hlg_white_is_white():
    assert first(INPUTS / "hdr_hlg.mov")[4:24, 130:].min() >= 245


def test_pixels_become_square_before_they_are_turned(tmp_path):
    assert first(INPUTS / "anamorphic.mp4").shape == (108, 192, 3)
    square = numbered_clip(tmp_path / "square.mp4", seconds=1)
    for name in ("container.mkv", "container.mp4"):
        assert first(ffmpeg("-i", square, "-c copy -aspect 3:1", tmp_path / name)).shape == (64, 192, 3)
    turned = ffmpeg("-display_rotation 90 -i", INPUTS / "anamorphic.mp4", "-c copy", tmp_path / "turned.mp4")
    assert first(turned).shape == (192, 108, 3)


def test_size_and_pixel_shape_may_change_midway(tmp_path):
    sizes = ["160:96,setsar=1", "320:192,setsar=1", "80:96,setsar=2"]
    parts = [
        encoded(tmp_path, "part.ts", f"-c:v libx264 -vf scale={size},format=yuv420p").read_bytes()
        for size in sizes
    ]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    frames = list(read_frames(tmp_path / "joined.ts", 1))
    assert [(rgb.shape[:2], time) for rgb, time in frames] == [
        ((96, 160), 0),
        ((192, 320), 1),
        ((96, 160), 2),
    ]
    assert all(np.abs(patches(rgb) - COLOURS).max() <= 5 for rgb, _ in frames)


@pytest.mark.parametrize("size", [(161, 97), (1, 1)])
def test_odd_sizes(tmp_path, size):
    clip = encoded(tmp_path, "odd.webm", "-vf scale={}:{},setsar=1,format=yuv420p -c:v libvpx".format(*size))
    assert first(clip).shape == (size[1], size[0], 3)
    sent = upright_yuv(next(decode_pictures(clip))[0], 1280)
    assert (sent.width, sent.height) == (max(2, size[0] - 1), max(2, size[1] - 1))


def test_interlaced_video_shows_one_instant(tmp_path):
    combed = PATCHES.copy()
    combed[1::2] = 255
    clip = encoded(
        tmp_path, "tv.ts", "-c:v libx264 -vf setfield=tff,format=yuv422p -flags +ildct+ilme -qp 1", combed
    )
    assert first(clip).shape == PATCHES.shape
    assert np.ptp(first(clip)[:, 20], axis=0).max() < 8
    assert_patches(clip)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("vp9.webm", "-c:v libvpx-vp9 -pix_fmt yuva420p -lossless 1"),
        ("vp8.webm", "-c:v libvpx -pix_fmt yuva420p -auto-alt-ref 0"),
        ("prores.mov", "-c:v prores_ks -pix_fmt yuva444p10le"),
        ("animation.mov", "-c:v qtrle"),
        ("moving.apng", ""),
        ("moving.webp", "-lossless 1"),
        ("moving.gif", "-vf split[a][b];[a]palettegen[p];[b][p]paletteuse"),
    ],
)
def test_transparency_is_white(tmp_path, name, options):
    opacity = np.tile(np.repeat(np.array([0, 255, 255, 128], np.uint8), 40), (96, 1))
    last = COLOURS[3] if name.endswith(".gif") else COLOURS[3] / 2 + 127.5
    clip = encoded(tmp_path, name, options, np.dstack([PATCHES, opacity]))
    assert_patches(clip, [(255, 255, 255), *COLOURS[1:3], last])


def test_a_transparent_picture_is_on_white():
    [(rgb, _)] = read_frames(INPUTS / "transparent.png", 1)
    assert rgb[:10].min() == 255 and 0.02 < (rgb < 50).mean() < 0.2


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tiff", ".avif"])
@pytest.mark.parametrize(
    ("orientation", "stored"), [(2, np.fliplr), (6, np.rot90), (5, lambda a: a.swapaxes(0, 1))]
)
def test_exif_orientation(tmp_path, suffix, orientation, stored):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(stored(PATCHES)).save(path := tmp_path / f"photo{suffix}", exif=exif, quality=95)
    assert first(path).shape == PATCHES.shape
    assert_patches(path)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp"])
def test_damaged_exif_costs_no_picture(tmp_path, suffix):
    tags = struct.pack("<HHHIIHHI4sI", 2, 0x0112, 3, 1, 6, 0x011A, 2, 3, b"72", 0)  # the resolution is text
    for exif, stored in ((b"II*\0\x08\0\0\0" + tags, np.rot90(PATCHES)), (b"no TIFF header", PATCHES)):
        Image.fromarray(stored).save(path := tmp_path / f"a{suffix}", exif=b"Exif\0\0" + exif, quality=95)
        assert_patches(path)


def test_a_margin_that_the_codec_crops_is_gone(tmp_path):
    crop = "-bsf:v h264_metadata=crop_left=32"
    clip = encoded(tmp_path, "a.mp4", f"-vf pad=192:96:32:0,format=yuv420p {crop}")
    assert first(clip).shape == PATCHES.shape
    assert_patches(clip)


def test_deep_cmyk_and_profiled_pictures(tmp_path):
    Image.fromarray(PATCHES).convert("CMYK").save(tmp_path / "print.jpg", quality=95)
    assert_patches(tmp_path / "print.jpg")
    for name in ("deep.png", "deep.tiff", "deep.ppm"):
        assert_patches(encoded(tmp_path, name, "-frames:v 1 -update 1 -pix_fmt rgb48"))
    Image.fromarray(np.full((8, 8), 0x8000, np.uint16)).save(tmp_path / "grey.png")
    assert (first(tmp_path / "grey.png") == 128).all()

    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"temp").replace(b"bXYZ", b"rXYZ").replace(b"temp", b"bXYZ")
    Image.fromarray(PATCHES[..., ::-1]).save(tmp_path / "profiled.png", icc_profile=swapped)
    assert_patches(tmp_path / "profiled.png")
    Image.fromarray(PATCHES).save(tmp_path / "broken.png", icc_profile=b"no profile")
    assert_patches(tmp_path / "broken.png")


def test_a_photo_with_a_second_picture_is_one_frame_and_motion_jpeg_is_many(tmp_path, caplog):
    photo = Image.fromarray(PATCHES)
    photo.save(tmp_path / "phone.jpg", "MPO", save_all=True, append_images=[photo.convert("L")])
    assert len(list(read_frames(tmp_path / "phone.jpg"))) == 1
    photo.save(jpeg := io.BytesIO(), "JPEG")
    for padding in (b"", b"\0\0\0", b"\r\n"):
        (tmp_path / "camera.mjpeg").write_bytes((jpeg.getvalue() + padding) * 50)
        assert len(list(read_frames(tmp_path / "camera.mjpeg", 1))) == 2
    assert "is a guess" in caplog.text


@pytest.mark.parametrize(
    ("name", "marks"),
    [
        ("default.mkv", "-disposition:v:0 0 -disposition:v:1 default"),
        ("cover.mp4", "-c:v:0 mjpeg -disposition:v:0 attached_pic"),
        ("poster.mp4", ""),
    ],
)
def test_the_track_is_the_one_a_player_picks(tmp_path, name, marks):
    main = numbered_clip(tmp_path / "main.mp4", seconds=3)
    other = write_clip(tmp_path / "other.mp4", [PATCHES] * (3 if name == "default.mkv" else 1))
    both = ffmpeg("-i", other, "-i", main, f"-map 0 -map 1 -c copy {marks}", tmp_path / name)
    assert [frame_number(rgb) for rgb, _ in read_frames(both, 1)] == [0, 1, 2]


def test_of_unmarked_tracks_the_largest_is_read(tmp_path):
    small, large = numbered_clip(tmp_path / "a.mp4", seconds=3), write_clip(tmp_path / "b.mp4", [PATCHES] * 3)
    assert_patches(ffmpeg("-i", small, "-i", large, "-map 0 -map 1 -c copy", tmp_path / "both.ts"))


def test_what_cannot_be_read_is_refused_in_one_line_that_names_its_format(tmp_path):
    whole = ffmpeg("-i", INPUTS / "anamorphic.mp4", "-c copy", tmp_path / "cut.mp4")
    whole.write_bytes(whole.read_bytes()[:2000])
    (tmp_path / "cut.png").write_bytes((INPUTS / "transparent.png").read_bytes()[:900])
    (tmp_path / "logo.svg").write_text(
        '<?xml version="1.0"?>\n<svg xmlns="http://www.w3.org/2000/svg"></svg>'
    )
    causes = {
        INPUTS / "tiled.heic": "HEIC",
        INPUTS / "matrix_ycgco.mp4": "YCgCo",
        whole: "MP4 or MOV file with no usable index",
        tmp_path / "cut.png": "damaged PNG",
        tmp_path / "logo.svg": "svg",
        ffmpeg("-f lavfi -i sine=d=1", tmp_path / "song.mp3"): "MP2/3",
    }
    for path, cause in causes.items():
        for reader in (first, video_duration):
            with pytest.raises(VideoError, match=f"{path.name} .*{cause}[^\n]*$"):
                reader(path)


def test_many_kinds_at_once_are_freed_without_a_collection_for_each_picture():
    kinds = [av.VideoFrame(16 + 2 * each, 16, "yuv420p") for each in range(20)]
    gc.collect()
    gc.disable()
    try:
        before = gc.get_stats()[-1]["collections"]
        for picture in kinds * 3:
            assert upright_yuv(picture, 1280).width == picture.width
        assert gc.get_stats()[-1]["collections"] - before <= 5
        assert sum(type(each) is av.filter.Graph for each in gc.get_objects()) <= 24
    finally:
        gc.enable()
