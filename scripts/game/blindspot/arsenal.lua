-- The weapons. Change a number and save: the next shot uses it.
---@type table<string, WeaponOptions>
return {
  rifle = {
    label = "Rifle",
    damage = 14,
    cooldown = 0.15,
    range = 22,
    spread = 0.03,
    magazine = 18,
    spare = 72,
    reload = 1.5,
    color = "#ffe08a",
  },
  shotgun = {
    label = "Shotgun",
    damage = 10,
    pellets = 8,
    cooldown = 0.7,
    range = 13,
    spread = 0.14,
    magazine = 5,
    spare = 20,
    reload = 1.8,
    color = "#ffb3a1",
  },
  launcher = {
    label = "Launcher",
    damage = 65,
    splash = 3,
    projectile = "rocket",
    speed = 22,
    cooldown = 0.9,
    magazine = 3,
    spare = 9,
    reload = 2,
    color = "#ffb454",
  },
}
