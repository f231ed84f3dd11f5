local health = require "lib.health"
local teams = require "lib.teams"

test("newcomers fill the smaller team", function(match)
  local ada, bo, cy = match:join("Ada"), match:join("Bo"), match:join("Cy")
  assert(ada.team == "red" and bo.team == "blue" and cy.group == "red")
  assert(teams.allied(ada, cy) and not teams.allied(ada, bo) and not teams.allied(ada, nil))
  assert(health.damage(cy.avatar, 10, { attacker = ada }) == 0)
end)

test("balancing moves bots before people", { settings = { bots = 1 } }, function(match)
  match:advance(0.1)
  local bot, ada, bo = room:players()[1], match:join("Ada"), match:join("Bo")
  for _, player in ipairs(room:players()) do
    teams.assign(player, "red")
  end
  teams.balance()
  assert(bot.team == "blue" and ada.team == "red" and bo.team == "red")
end)

test("a teamkill costs a point", { settings = { friendly_fire = true } }, function(match)
  local ada, _, cy = match:join("Ada"), match:join("Bo"), match:join("Cy")
  health.damage(cy.avatar, 100, { attacker = ada })
  assert(ada.score == -1 and #teams.living("red") == 1)
end)

test("the best team is nil in a tie", function()
  assert(teams.best(teams.score) == nil)
  teams.add_score("blue", 2)
  assert(teams.best(teams.score) == "blue" and room.blue_score == 2)
  teams.reset_scores()
  assert(teams.score("blue") == 0)
  assert(select(2, pcall(teams.score, "blu")):find('did you mean "blue"'))
end)
