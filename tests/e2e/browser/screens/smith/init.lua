-- Two packets that choose from one list, and one whose options show only while the forge is lit.
game.mode { title = "Smith", tick_rate = 20 }

local ITEM = { name = "string", price = "u8" }
game.player_fields {
  bag = {
    fields = ITEM,
    list = true,
    default = { { name = "axe", price = 3 }, { name = "bow", price = 5 } },
    show = "list",
    look = { item = { text = "{name}" } },
  },
}
game.room_fields {
  lit = "bool",
  recipes = { fields = ITEM, list = true, default = { { name = "nail", price = 1 } } },
}
game.packet("got", {
  from = "server",
  fields = { text = "string", by_name = "any" },
  look = { effect = "log", text = "{text}, by {by_name.__proto__}" },
})

local function offer(name, list, when)
  local look = { options = list, item = { text = "{name}" } }
  game.packet(name, {
    fields = { item = { type = "u8", source = "choice", look = look } },
    look = { when = when },
  })
  game.on_packet(name, function(player, packet)
    local item = (list == "me.bag" and player.bag or room.recipes)[packet.item]
    player:send("got", { text = name .. " " .. item.name, by_name = { [player.name] = "me" } })
  end)
end
offer("sell", "me.bag")
offer("use", "me.bag")
offer("forge", "room.recipes", "room.lit")
