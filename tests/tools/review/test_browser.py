"""The viewer in a real browser, against a real server."""

import json
import os
import random
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from evallearn import Limit, open_source, review
from tests.conftest import ROOT
from tests.support import program

NAME = "</script><img src=x onerror=document.title='owned'>"
GAME = f'[White "{NAME}"]\n[Black "Bob"]\n\n1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. Qxf7# 1-0\n'


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def page(browser, request):
    """With SCREENSHOTS set to a folder, each test leaves a picture there."""
    page, faults = (
        browser.new_page(viewport={"width": 1200, "height": 800}, reduced_motion="reduce"),
        [],
    )
    page.on("pageerror", lambda error: faults.append(error))
    page.on(
        "request", lambda x: x.url.startswith(("http://127.0.0.1", "file:")) or faults.append(x)
    )
    yield page
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{request.node.name}.png"), full_page=True)
    page.close()
    assert faults == []


@contextmanager
def served(*arguments):
    command = [sys.executable, "-m", "evallearn", "play", *map(str, arguments)]
    command += ["--web", "--no-browser", "--seed", "1", "--depth", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def settled(page):
    page.wait_for_function("() => state && !document.body.hasAttribute('aria-busy')")
    return page.evaluate("({ ...state, frames: state.frames.length, last: state.frames.at(-1) })")


def click(page, *cells):
    for cell in cells:
        box = page.evaluate(
            "(name) => document.querySelector(`[data-cell='${name}']`).getBoundingClientRect()",
            cell,
        )
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def play_by_clicks(page, turns):
    """Random moves. Returns the last state."""
    generator = random.Random(0)
    for _ in range(turns):
        state = settled(page)
        if state["result"]:
            break
        move = generator.choice(state["legal"])
        path = generator.choice(move["clicks"] or [[]])
        for index, cell in enumerate(path):
            if page.evaluate("clicked.length") == index:  # a piece that jumps on stays in hand
                click(page, cell)
        button = page.locator("#choices").get_by_role("button", name=move["text"], exact=True)
        if settled(page)["frames"] == state["frames"]:
            button.click()
        assert (
            page.evaluate("(n) => queue.then(() => state.frames[n].move)", state["frames"])
            == move["text"]
        )
    return settled(page)


@pytest.mark.parametrize(
    "arguments",
    [["chess"], ["checkers"], ["othello", "--plugin", ROOT / "examples/othello.py"], ["nim"]],
    ids=lambda arguments: arguments[0],
)
@pytest.mark.slow
def test_a_game_is_played_to_its_end_by_clicks(page, arguments):
    with served(*arguments) as address:
        page.goto(address)
        state = play_by_clicks(page, 200)
        assert state["result"]
        expect(page.locator("#status")).to_contain_text(state["result"])
        page.reload()
        assert settled(page)["frames"] == state["frames"]
        if arguments[0] == "nim":
            page.click("#review")
            expect(page.locator("#graph")).to_be_visible()


@pytest.mark.slow
def test_backgammon_is_played_for_some_turns(page):
    with served("backgammon") as address:
        page.goto(address)
        assert play_by_clicks(page, 8)["frames"] > 30
        assert page.locator(".piece").count() == 32


@pytest.mark.slow
def test_the_controls_and_the_keyboard(page, tmp_path):
    with served("chess") as address:
        page.goto(address)
        settled(page)
        for field, text, said in ("#typed", "Ke3", "illegal"), ("#pasted", "8/8 w", "bad FEN"):
            page.fill(field, text)
            page.press(field, "Enter")
            expect(page.locator("#problem")).to_contain_text(said)
        page.fill("#pasted", "7k/P6p/8/8/8/8/8/K7 w - - 0 1")
        page.press("#pasted", "Enter")
        expect(page.locator(".piece")).to_have_count(4)
        for cell in ("a7", "a8"):
            page.press(f"[data-cell='{cell}']", "Enter")
        expect(page.locator("#choices button")).to_have_count(4)
        page.get_by_role("button", name="a8=N").click()
        expect(page.locator("#moves button")).to_have_count(2)
        with page.expect_download() as download:
            page.get_by_text("Save the game").click()
        download.value.save_as(tmp_path / "saved.pgn")
        assert next(iter(open_source(tmp_path / "saved.pgn"))).move_texts("chess")[0] == "a7a8n"
        page.click("#undo")
        page.click("#hint")
        expect(page.locator("#status")).to_contain_text("Try a8=Q+")
        page.select_option("#strength", index=2)
        page.check("#worth")
        page.click("#swap")
        expect(page.locator("#moves button")).to_have_text(["a8=Q+"])
        assert (settled(page)["strength"], page.locator(".worth").count()) == (2, 2)
        expect(page.locator("#notes")).to_contain_text("material")


def test_a_player_that_raises_does_not_end_the_game(page, tmp_path):
    (tmp_path / "bot.py").write_text("def choose(position):\n    return 1 / 0\n")
    with served("tictactoe", "--player", f"py:{tmp_path / 'bot.py'}") as address:
        page.goto(address)
        settled(page)
        click(page, "a1")
        expect(page.locator("#problem")).to_contain_text("ZeroDivisionError")
        click(page, "b2")
        expect(page.locator("#status")).to_have_text("Your move.")
        assert settled(page)["frames"] == 3


def test_other_sites_and_files_are_refused():
    def answer(path, body=None, **headers):
        request = urllib.request.Request(
            address + path, body, {"Content-Type": "application/json"} | headers
        )
        try:
            with urllib.request.urlopen(request) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            with error:
                return error.code, error.read().decode()

    with served("nim") as address:
        assert answer("restart", b"{}", Origin="http://example.org")[0] == 403
        status, said = answer("state", Host="example.org")
        assert (status, "answers only as 127.0.0.1" in said) == (403, True)
        assert [answer(x)[0] for x in ("static/page.py", "../README.md", "close")] == [404] * 3
        assert [answer("move", x)[0] for x in (b"[]", b'{"x": 1}', b'{"move": 7}', b"{")] == [
            400
        ] * 4
        assert json.loads(answer("restart", b"{}", Origin=address[:-1])[1])["state"]["legal"]


@pytest.mark.parametrize(("width", "scheme"), [(1200, "light"), (380, "dark")])
def test_a_review_is_stepped_through(page, tmp_path, width, scheme):
    (tmp_path / "a.pgn").write_text(GAME)
    review(tmp_path / "a.pgn", tmp_path / "a.html", limit=Limit(nodes=3000))
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    page.goto((tmp_path / "a.html").as_uri())
    expect(page.locator("#near")).to_contain_text(NAME)
    page.keyboard.press("End")
    expect(page.locator(".piece")).to_have_count(31)
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#moves [aria-current]")).to_have_text("Nf6??")
    expect(page.locator("#notes")).to_contain_text("Nf6 is a blunder")
    expect(page.locator("line.arrow")).to_have_count(1)
    assert page.locator("#graph .blunder").count() == 1 and page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= width
