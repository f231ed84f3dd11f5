"""Large images, which a checkpoint doesn't repeat, as rooms move and Redis loses data."""

import signal

from bank import rooms_of
from harness import until, write
from media import png

LARGE = png(450, 450)


def write_art(folder, image):
    write(folder / "art/init.lua", 'game.mode {} game.sprite("knight", { file = "knight.png" })')
    write(folder / "art/knight.png", image)
    return folder


def image_for(node, player):
    image = player.joined["schema"]["sprites"][0]["image"]
    return node.http("GET", f"/assets/{image}")[2]


def await_checkpoints(redis, room, count):
    def serial():
        return int(redis.command("HGET", f"mt:room:{room}", "serial") or 0)

    first = serial()
    until(lambda: serial() >= first + count, "checkpoints")


def test_a_room_takes_its_images_to_nodes_that_lack_them(cluster, tmp_path):
    first = cluster.add(modes=write_art(tmp_path / "first", LARGE))
    ann = first.player().create("art")
    await_checkpoints(cluster.redis, ann.room, 3)
    second = cluster.add(lease_ms=1500)
    assert first.api("POST", "drain")["moved"] == 1
    ann = cluster.follow(ann)
    assert image_for(second, ann) == LARGE
    first.stop()

    await_checkpoints(cluster.redis, ann.room, 3)
    key = "mt:bundle:" + cluster.redis.command("HGET", f"mt:room:{ann.room}", "bundle")
    assert cluster.redis.command("DEL", key) == "1"
    until(lambda: cluster.redis.command("HEXISTS", key, "data") == "1", "the bundle to be back")
    second.stop(signal.SIGKILL)
    third = cluster.add()
    until(lambda: ann.room in rooms_of(third), "the room to be taken up")
    assert image_for(third, cluster.follow(third.player(key=ann.key))) == LARGE


def test_a_saved_image_reaches_every_node_and_outlasts_them(cluster, tmp_path):
    folders = [write_art(tmp_path / name, LARGE) for name in ("a", "b")]
    a, b = (cluster.add(modes=folder) for folder in folders)
    old, saved = a.api("GET", "modes")["modes"][0]["version"], png(450, 450, seed=1)
    write_art(folders[0], saved)
    a.api("POST", "reload", {})
    a.stop()
    assert image_for(b, b.player().create("art")) == saved
    b.stop()

    again = cluster.add(modes=folders[0])
    again.api("POST", "modes/art/rollback", {"version": old})
    assert image_for(again, again.player().create("art")) == LARGE


def test_only_the_play_page_may_fetch_from_other_nodes(cluster):
    node = cluster.add()
    policies = [node.http("GET", path)[1]["Content-Security-Policy"] for path in ("/", "/console")]
    assert ["https:" in policy for policy in policies] == [True, False]
