--- The benchmark writes cave.tmj beside a copy of this file.
game.mode { title = "Cave" }
require("lib.tiled").load("cave", "cave.tmj")
