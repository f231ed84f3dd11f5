game.mod { title = "Double" }
game.room_fields { doubled = { type = "string", default = "twice over", show = "hud" } }
