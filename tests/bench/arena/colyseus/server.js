// The arena on Colyseus, with the rules of ../modes/arena. Usage: node server.js PORT
import { Room, Server } from "@colyseus/core";
import { schema, t } from "@colyseus/schema";
import { WebSocketTransport } from "@colyseus/ws-transport";

const TICK_RATE = 30;
const RADIUS = 1.25;
const EDGE = 32 - RADIUS;
const SPEED = 6;
const DAMAGE = 25;
const RANGE = 90;

// Positions count 1/1024 of a unit and angles 1/65536 of a turn, as Moontick's do.
const Fighter = schema(
  { x: t.int16(), y: t.int16(), angle: t.uint16(), health: t.uint8(), score: t.uint16() },
  "Fighter",
);
const State = schema({ fighters: t.map(Fighter) }, "State");

const anywhere = () => (Math.random() * 2 - 1) * EDGE;
const inside = (value) => Math.max(-EDGE, Math.min(EDGE, value));

class Arena extends Room {
  maxClients = 16;
  state = new State();
  bodies = new Map();

  onCreate() {
    this.onMessage("input", (client, input) => {
      this.bodies.get(client.sessionId).inputs.push(input);
    });
    // Patching straight after the step spares Colyseus a second timer and half a tick of lag.
    this.setFixedTimestep(() => {
      this.step();
      this.broadcastPatch();
    }, TICK_RATE);
    this.patchRate = null; // only now, or the room starts a timer just for its clock
  }

  onJoin(client) {
    const fighter = new Fighter({ x: 0, y: 0, angle: 0, health: 100, score: 0 });
    this.state.fighters.set(client.sessionId, fighter);
    const body = { fighter, x: anywhere(), y: anywhere(), yaw: 0, inputs: [] };
    this.bodies.set(client.sessionId, body);
  }

  onLeave(client) {
    this.state.fighters.delete(client.sessionId);
    this.bodies.delete(client.sessionId);
  }

  step() {
    for (const body of this.bodies.values()) {
      // All that are waiting, as Colyseus rooms usually do. That is the quickest for them.
      for (let input; (input = body.inputs.shift()); ) {
        body.yaw = input.yaw;
        if (input.fire) this.shoot(body);
        body.x = inside(body.x + (input.move_x * SPEED) / TICK_RATE);
        body.y = inside(body.y + (input.move_y * SPEED) / TICK_RATE);
      }
      body.fighter.x = Math.round(body.x * 1024);
      body.fighter.y = Math.round(body.y * 1024);
      body.fighter.angle = Math.round((body.yaw / (2 * Math.PI)) * 65536) & 0xffff;
    }
  }

  shoot(shooter) {
    const dx = Math.cos(shooter.yaw);
    const dy = Math.sin(shooter.yaw);
    let victim;
    let nearest = RANGE;
    for (const body of this.bodies.values()) {
      const along = (body.x - shooter.x) * dx + (body.y - shooter.y) * dy;
      const aside = (body.y - shooter.y) * dx - (body.x - shooter.x) * dy;
      if (body === shooter || Math.abs(aside) > RADIUS) continue;
      const half = Math.sqrt(RADIUS ** 2 - aside ** 2);
      if (along + half >= 0 && along - half < nearest) [victim, nearest] = [body, along - half];
    }
    if (!victim) return;
    victim.fighter.health -= DAMAGE;
    if (victim.fighter.health === 0) {
      shooter.fighter.score += 1;
      victim.fighter.health = 100;
      [victim.x, victim.y] = [anywhere(), anywhere()];
    }
  }
}

const server = new Server({ transport: new WebSocketTransport(), greet: false });
server.define("arena", Arena);
await server.listen(Number(process.argv[2]), "127.0.0.1");
