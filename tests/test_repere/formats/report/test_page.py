"""The HTML report is rendered and operated in Chromium."""

import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect, sync_playwright
from recordings import remux
from staging import make_analysis, make_mention, make_voice

import repere
from repere.core.corrections import CorrectionsFile, apply_corrections
from repere.core.identity import build_people
from repere.fusion.base import Context


@pytest.fixture(scope="module")
def browser():
    chromium_path = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium_path is None:
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium_path, args=["--disable-background-networking"]
        )


@pytest.fixture
def open_report(browser, tmp_path):
    """Open a result's report offline, and fail on any script error or request for a non-local URL."""
    page = browser.new_context(offline=True).new_page()
    page_errors, request_urls = [], []
    page.on("pageerror", lambda error: page_errors.append(error))
    page.on("request", lambda request: request_urls.append(request.url))

    def open_report(result):
        page.goto(repere.save(result, tmp_path / "results")["html"].as_uri())
        return page

    yield open_report
    assert page_errors == []
    assert [url for url in request_urls if not url.startswith(("file:", "data:", "blob:"))] == []


def replace_source_path(result, path):
    source = replace(result.analysis.source, path=path)
    return replace(result, analysis=replace(result.analysis, source=source))


def get_playback_seconds(page):
    page.wait_for_function(
        "() => { const video = document.querySelector('video'); "
        "return video.readyState > 1 && !video.seeking }"
    )
    return page.evaluate("document.querySelector('video').currentTime")


def test_each_person_has_a_row_with_their_portrait_and_caption(open_report, demo_result):
    page = open_report(demo_result)
    assert page.locator(".person h2").all_inner_texts() == ["Nora Whitfield", "Inès de Varenne", "speaker#1"]
    assert page.locator("img.portrait").count() == page.locator("img.caption").count() == 2
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 50)")


def test_a_click_on_a_timeline_seeks_and_draws_the_face_boxes(open_report, demo_result, demo_clip, tmp_path):
    video_path = shutil.copy(demo_clip, tmp_path / "50% off? #1 é.mp4")
    page = open_report(replace_source_path(demo_result, video_path))
    timeline = page.locator(".timeline").first
    timeline.click(position={"x": timeline.bounding_box()["width"] * 15 / demo_result.duration, "y": 8})
    assert get_playback_seconds(page) == pytest.approx(15, abs=0.1)
    expect(page.locator("#face-overlay span")).to_have_text(["Nora Whitfield", "Inès de Varenne"])
    expect(page.locator("#playback-error")).to_be_hidden()


def test_a_click_on_a_caption_and_a_key_press_on_a_turn_seek(open_report, demo_result):
    page = open_report(demo_result)
    anchor, guest, _ = demo_result.people
    page.locator("img.caption").first.click()
    assert get_playback_seconds(page) == pytest.approx(anchor.evidence[0].span.middle, abs=0.01)
    page.locator("#person-1 .speaker").first.press("Enter")
    assert get_playback_seconds(page) == pytest.approx(guest.turns[0].start, abs=0.01)


def test_a_missing_video_can_be_replaced_by_a_selected_file(open_report, demo_result, demo_clip, tmp_path):
    page = open_report(replace_source_path(demo_result, tmp_path / "missing.mp4"))
    expect(page.locator("#playback-error")).to_be_visible()
    page.locator("#playback-error input").set_input_files(demo_clip)
    assert get_playback_seconds(page) == 0


@pytest.mark.parametrize(
    ("file_name", "stream_types"), [("a.ts", ["audio", "video"]), ("audio only.mp4", ["audio"])]
)
def test_an_unplayable_video_is_reported_and_the_images_remain(
    open_report, demo_result, demo_clip, tmp_path, file_name, stream_types
):
    page = open_report(replace_source_path(demo_result, remux(demo_clip, tmp_path / file_name, stream_types)))
    expect(page.locator("#playback-error")).to_be_visible()
    assert page.locator("img.portrait").count() == page.locator("img.caption").count() == 2


def test_the_player_marks_doubtful_appearances_and_omits_background_labels(open_report, demo_result):
    anchor, guest, _ = demo_result.people
    appearances = tuple(replace(appearance, confidence=0.6) for appearance in anchor.appearances)
    people = [replace(anchor, appearances=appearances), replace(guest, is_participant=False)]
    page = open_report(replace(demo_result, people=people))
    page.evaluate("document.querySelector('video').currentTime = 15")
    expect(page.locator("#face-overlay .doubtful span")).to_have_text(["Nora Whitfield"])
    expect(page.locator("#face-overlay .background")).to_be_visible()
    expect(page.locator("#face-overlay .background span")).to_be_hidden()


def test_markup_in_a_name_is_escaped(open_report, demo_result):
    name = '</script><script>document.title = "run"</script>"><img src=x>'
    page = open_report(replace(demo_result, people=[replace(demo_result.people[0], name=name)]))
    page.locator("img.caption").click()
    expect(page.locator("#face-overlay span")).to_have_text([name])
    assert page.locator("h2").inner_text() == name
    assert page.title() != "run"


def test_the_page_does_not_overflow_a_mobile_viewport(open_report, demo_result):
    page = open_report(demo_result)
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_the_saved_corrections_name_merge_and_hide_people(open_report, demo_result):
    page = open_report(demo_result)
    assert page.locator(".status").all_inner_texts() == ["read", "read"]
    assert page.locator(".review-list a").count() == 1

    def count_corrected_turns():
        """Download and apply the corrections, and return the number of turns by label."""
        with page.expect_download() as download:
            page.click("#save-button")
        corrections = CorrectionsFile.read(download.value.path()).corrections
        identities = repere.Settings().fusion(demo_result.analysis, Context())
        people = build_people(apply_corrections(identities, corrections))
        return {person.label: len(person.turns) for person in people}

    page.click("#person-2 .edit-button")
    page.keyboard.type("Tom <Reed>\n")
    expect(page.locator("#person-2 h2")).to_have_text("Tom <Reed>")
    assert count_corrected_turns() == {"Nora Whitfield": 2, "Inès de Varenne": 1, "Tom <Reed>": 1}
    page.click("#person-2 .edit-button")
    page.select_option("select", label="Nora Whitfield")
    page.click("text=Apply")
    page.click("#person-1 .edit-button")
    page.check("[value=never]")
    page.click("text=Apply")
    assert count_corrected_turns() == {"Nora Whitfield": 3, "speaker#1 / head#1": 1}


def test_overlapping_speech_has_a_row_and_the_player_shows_both_speakers(open_report, demo_result):
    voices = [make_voice("a", 0, 9), make_voice("b", 7, 14)]
    page = open_report(repere.name(make_analysis(voices, mentions=[make_mention("Ann <Lee>", 1, "speaker")])))
    expect(page.locator("#overlaps .bar")).to_have_attribute("title", "Ann <Lee> and speaker#1, 0:07 to 0:09")
    page.locator("#overlaps .bar").click()
    expect(page.locator("#current-speakers bdi")).to_have_text(["Ann <Lee>", "speaker#1"])
    page.locator("#person-0 .speaker").press("Enter")
    expect(page.locator("#current-speakers bdi")).to_have_text(["Ann <Lee>"])
    expect(
        open_report(replace(demo_result, people=demo_result.people[:1])).locator("#overlaps")
    ).to_have_count(0)
