test("a gem that is offered twice is sold once", function(match)
  local ada, bo, cy = match:join("Ada"), match:join("Bo"), match:join("Cy")
  for _, buyer in ipairs { bo, cy } do
    ada:act("offer", { buyer = buyer })
    match:advance(1.1)
  end
  expect(bo:screen("offer").text):to_equal("Ada offers you a gem for 10 gold.")
  bo:click("offer", "Accept")
  cy:click("offer", "Accept")
  match:advance()
  expect({ ada.gems, bo.gems, cy.gems }):to_equal { 0, 2, 1 }
  expect({ ada.gold, bo.gold, cy.gold }):to_equal { 40, 20, 30 }
end)

test("the offer of someone who has left comes to nothing", function(match)
  local ada, bo = match:join("Ada"), match:join("Bo")
  ada:act("offer", { buyer = bo })
  match:advance()
  match:leave(ada)
  bo:click("offer", "Accept")
  match:advance()
  expect({ bo.gems, bo.gold, bo:is_open("offer") }):to_equal { 1, 30, false }
end)
