-- The arena as one large room, in which each player sees only those nearby.
game.extend("arena")
game.mode { title = "Crowd", max_players = 1000 }
game.entity("fighter", { visible = { range = 36 } })
