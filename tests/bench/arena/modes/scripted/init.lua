-- The arena, with `walk` written in Lua.
game.extend("arena")
game.mode { title = "Scripted" }
game.mover("walker")
game.entity("fighter", { mover = "walker" })
