"""`moontick sim` and `replay`, and the invariant that both rest on."""

import csv
import json
import statistics

import pytest
from harness import ROOT, moontick, write

DICE = """\
game.mode { tick_rate = 10, max_players = 4 }
local settings = game.settings { worth = { default = 1, min = 0, max = 9 }, motto = "go" }
game.player_fields { score = { type = "u32", show = "score" }, side = "string" }
game.room_fields { motto = "string" }
game.on("join", function(player)
  player.side, room.motto = #room:players() % 2 == 0 and "even" or "odd", settings.motto
end)
game.bot(function(player)
  if room.tick >= 25 then
    player.score = player.score + math.random(6) * settings.worth
  end
end, { id = "dice.roll" })
"""


@pytest.fixture
def dice(tmp_path):
    return write(tmp_path / "dice" / "init.lua", DICE).parent


def report(*arguments, status=0):
    result = moontick(*arguments, "--json")
    assert result.returncode == status, result.stderr
    return json.loads(result.stdout)


def scores(match):
    return [player["fields"]["score"] for player in match["players"]]


SHIPPED = [
    [path.parent]
    for folder in ("scripts/game", "examples/mods")
    for path in sorted((ROOT / folder).glob("*/init.lua"))
    if "game.mod {" not in path.read_text()
] + [["space", ROOT / "examples/mods/instagib", "--mod", "instagib"]]


@pytest.mark.parametrize("mode", SHIPPED, ids=lambda mode: str(mode[-1]).rsplit("/", 1)[-1])
def test_the_hash_is_the_same_in_any_process_and_under_any_reloads(mode):
    def play(*arguments):
        return report("sim", *mode, "--bots", 6, *arguments)["hash"]

    assert play("--ticks", 60) == play("--ticks", 60, "--reload-every", 1)
    long = ("--seconds", 30)  # far enough in for kills, rounds and timers
    assert play(*long) == play(*long, "--reload-every", 47) != play(*long, "--seed", 2)


def test_the_hash_shows_state_in_the_wrong_place(tmp_path):
    init = "game.mode {} local n = 0 game.on('tick', function() n = n + 1 room.state.n = n end)"
    arguments = ("sim", write(tmp_path / "leaky" / "init.lua", init).parent, "--ticks", 3)
    assert report(*arguments)["hash"] != report(*arguments, "--reload-every", 1)["hash"]


def test_a_match_reports_scores_and_a_profile_across_reloads(dice):
    match = report("sim", dice, "--bots", 3, "--ticks", 50, "--profile", "--reload-every", 7)
    assert (match["ticks"], match["time"], match["errors"], match["bots"]) == (50, 5, 0, 3)
    assert all(26 <= score <= 26 * 6 for score in scores(match))
    [roll] = [handler for handler in match["profile"] if handler["id"] == "dice.roll"]
    assert (roll["calls"], roll["file"], roll["line"]) == (150, f"{dice}/init.lua", 8)

    rows = [
        line.split()
        for line in moontick("sim", dice, "--bots", 3, "--ticks", 50).stdout.splitlines()
    ]
    assert [int(row[1]) for row in rows[-3:]] == scores(match)


def test_errors_are_counted_shown_and_replayed(dice, tmp_path):
    write(dice / "init.lua", DICE + "game.every(1, function() error('bad \\xff') end)")
    recording = tmp_path / "match.mtrec"
    arguments = ("--ticks", 50, "--reload-every", 20, "--record", recording)
    for match in report("sim", dice, *arguments, status=1), report("replay", recording, status=1):
        assert match["errors"] == 5
        [fault] = match["faults"]
        assert fault["message"].startswith(f"{dice}/init.lua:13: bad") and fault["first_tick"] == 10


def test_a_sweep_gives_the_mean_and_spread_of_single_matches(dice, tmp_path):
    table = tmp_path / "table.csv"
    sweep = report(
        "sim", dice, "--ticks", 40, "--runs", 3, "--seed", 5, "--set", "worth=1,3", "--csv", table
    )
    rows = list(csv.DictReader(table.open()))
    for worth, result, row in zip((1, 3), sweep["results"], rows, strict=True):
        best = [
            max(
                scores(
                    report("sim", dice, "--ticks", 40, "--seed", seed, "--set", f"worth={worth}")
                )
            )
            for seed in (5, 6, 7)
        ]
        wanted = {"mean": statistics.mean(best), "sd": statistics.stdev(best)}
        assert result["settings"] == {"worth": worth} and row["worth"] == str(worth)
        assert result["figures"]["best score"] == pytest.approx(wanted)
        assert float(row["best score sd"]) == pytest.approx(wanted["sd"])


def test_a_sweep_groups_players_and_keeps_text_as_text(dice):
    result = moontick(
        "sim", dice, "--ticks", 30, "--set", 'motto==1+"1",7', "--set", "worth=0,1",
        "--by", "side", "--field", "motto", "--csv", "-",
    )  # fmt: skip
    rows = list(csv.DictReader(result.stdout.splitlines()))
    assert [row["motto"] for row in rows] == ['\'=1+"1"'] * 2 + ["7"] * 2
    assert [row["room.motto=7 mean"] for row in rows] == ["0", "0", "1", "1"]
    assert [float(row["score (odd) mean"]) > 0 for row in rows] == [False, True] * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "wroth=1"], 'did you mean "worth"?'),
        (["--set", "worth=1,10"], "at most 9"),
        (["--set", "worth=1,"], "must be a number"),
        (["--set", "worth"], "NAME=VALUE"),
        (["--field", "sied"], 'did you mean "side"?'),
        (["--runs", 2, "--profile"], "a single match"),
    ],
)
def test_a_wrong_call_says_what_to_write(dice, arguments, message):
    result = moontick("sim", dice, *arguments)
    assert result.returncode == 2 and message in result.stderr


def test_a_replay_needs_no_scripts_and_shows_what_an_edit_changes(dice, tmp_path):
    recording = tmp_path / "match.mtrec"
    match = report("sim", dice, "--ticks", 100, "--record", recording)
    assert report("replay", recording, "--scripts", dice)["first_divergence"] is None

    write(dice / "init.lua", DICE.replace("default = 1", "default = 2"))
    same = report("replay", recording)
    assert (same["hash"], same["ticks"], same["first_divergence"]) == (match["hash"], 100, None)
    copy = dice.rename(tmp_path / "dice-edited")
    edited = report("replay", recording, "--scripts", copy)
    assert edited["first_divergence"] == 25
    assert scores(edited) == [2 * score for score in scores(edited["recorded"])]
    first = scores(match)[0]
    assert f"{first} -> {2 * first}" in moontick("replay", recording, "--scripts", copy).stdout


def test_a_replay_can_begin_at_a_keyframe(dice, tmp_path):
    recording = tmp_path / "match.mtrec"
    match = report("sim", dice, "--ticks", 180, "--reload-every", 70, "--record", recording)
    for tick, played in (0, 180), (45, 180), (110, 80), (9999, 30):
        rest = report("replay", recording, "--from", tick)
        assert rest["ticks"] == pytest.approx(played, abs=3)
        assert (rest["hash"], rest["first_divergence"]) == (match["hash"], None)

    copy = write(tmp_path / "copy" / "init.lua", DICE.replace("random(6)", "random(9, 9)")).parent
    edited = report("replay", recording, "--from", 110, "--scripts", copy)
    assert edited["first_divergence"] == 181 - edited["ticks"]


def test_a_replay_evaluates_at_any_time(dice, tmp_path):
    recording = tmp_path / "match.mtrec"
    report("sim", dice, "--ticks", 180, "--record", recording)
    code = "print({ #room:players() }) return room.tick, room.motto"
    assert moontick("replay", recording, "--at", 12.3, "--eval", code).stdout == (
        '{ 4 }\n123, "go"\n'
    )
    assert moontick("replay", recording, "--eval", "room.tick").stdout == "180\n"
    late = moontick("replay", recording, "--at", 19, "--eval", "1")
    assert late.returncode == 1 and "from 0.00 to 18.00 s" in late.stderr
    wrong = moontick("replay", recording, "--eval", "room.state.a.b")
    assert wrong.returncode == 1 and "attempt to index" in wrong.stderr


def test_a_replay_names_an_overrun_and_blames_no_edit_for_it(dice, tmp_path):
    hog = "while room.tick == 10 do room.state.n = (room.state.n or 0) + 1 end"
    write(dice / "init.lua", DICE + f"game.on('tick', function() {hog} end)")
    recording = tmp_path / "match.mtrec"
    report("sim", dice, "--ticks", 20, "--record", recording, status=1)
    replayed = report("replay", recording, "--scripts", dice, status=1)
    assert replayed["first_divergence"] is None
    assert [(mark["kind"], mark["tick"]) for mark in replayed["marks"]] == [
        ("error", 10),
        ("overrun", 10),
    ]
    assert "stopped after 50 ms" in replayed["recorded"]["faults"][0]["message"]


def chunks_of(recording):
    """The signature, then RELEASE, LIMITS, BUNDLE and the rest. See runtime/room/chunk.h."""
    rest = recording.read_bytes()
    size = rest.index(b"\n") + 2
    while rest:
        yield rest[:size]
        rest = rest[size:]
        size = 13 + int.from_bytes(rest[1:5], "little")


def test_a_replay_that_differs_picks_up_from_the_next_keyframe(dice, tmp_path):
    recording, other = tmp_path / "match.mtrec", tmp_path / "other.mtrec"
    match = report("sim", dice, "--ticks", 180, "--record", recording)
    slip = "if room.tick == 70 then player.score = 0 elseif room.tick >="
    write(dice / "init.lua", DICE.replace("if room.tick >=", slip))
    report("sim", dice, "--ticks", 1, "--record", other)
    chunks = list(chunks_of(recording))
    chunks[3] = list(chunks_of(other))[3]  # scripts that compute one tick otherwise

    replayed = report("replay", write(recording, b"".join(chunks)), status=1)
    assert 70 < replayed["first_divergence"] <= 102
    assert (replayed["recoveries"], replayed["other_release"]) == (1, None)
    assert replayed["hash"] == match["hash"]


def test_a_cut_recording_plays_and_a_damaged_or_foreign_one_is_refused(dice, tmp_path):
    recording = tmp_path / "match.mtrec"
    report("sim", dice, "--ticks", 600, "--record", recording)
    whole = recording.read_bytes()

    write(recording, whole[: len(whole) // 2])
    cut = report("replay", recording)
    assert cut["cut_off"] and 0 < cut["ticks"] < 600 and cut["first_divergence"] is None
    assert "cut off" in moontick("replay", recording).stderr

    damaged = whole[:200] + bytes([whole[200] ^ 1]) + whole[201:]
    for content, message in (
        (damaged, "damaged"),
        (b"PK\3\4 an archive", "not a"),
        (b"", "match.mtrec"),
    ):
        result = moontick("replay", write(recording, content))
        assert result.returncode == 1 and message in result.stderr
