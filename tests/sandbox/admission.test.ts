import { expect, test } from "vitest";
import { budgetOf, fits, lineUp } from "../../src/sandbox/admission.ts";

const GiB = 2 ** 30;

/** `a1` is project a's first to ask, each `!` raises its priority, and a leading `~` makes it a chat. */
function order(waiting: string, { running = "", served = "" } = {}) {
  const askers = waiting.split(" ").map((name) => ({
    name,
    lane: name.startsWith("~") ? "chat" : "run",
    projectId: /[a-z]/.exec(name)[0],
    priority: name.split("!").length,
  }));
  return lineUp(askers, { running: [...running], served: [...served] })
    .map(({ name }) => name)
    .join(" ");
}

test("chat goes first, then runs by priority, then by who asked first", () => {
  expect(order("a1 a2! ~a3 a4!! a5 ~b1")).toBe("~a3 ~b1 a4!! a2! a1 a5");
});

test("projects take turns, however many tasks one has filed", () => {
  expect(order("a1 a2 a3 a4 b1 b2 c1")).toBe("a1 b1 c1 a2 b2 a3 a4");
});

test("the project with fewer runs at work catches up first", () => {
  expect(order("a1 b1 b2 b3", { running: "aa", served: "a" })).toBe("b1 b2 a1 b3");
});

test("with nothing at work, the project served longest ago goes first", () => {
  expect(order("a1 b1 c1", { served: "cba" })).toBe("c1 b1 a1");
});

test("priority outranks a project's share", () => {
  expect(order("b1 a1!", { running: "aaa", served: "a" })).toBe("a1! b1");
});

const run = (size = 1) => ({ lane: "run", countedBytes: size * GiB });
const thread = () => ({ lane: "thread", countedBytes: GiB });
const chat = (size = 1) => ({ lane: "chat", countedBytes: size * GiB });

test.for([
  ["runs fill the budget less one sandbox", run(), [run(), run()], true],
  ["no run takes the last place", run(), [run(), run(), run()], false],
  ["chat takes the last place", chat(), [run(), run(), run()], true],
  ["a second chat waits when the pool is full", chat(), [run(), run(), run(), chat()], false],
  ["chats may use what runs leave", chat(), [run(), chat(), chat()], true],
  ["a run waits when chats have filled the pool", run(), [run(), chat(), chat(), chat()], false],
  ["no thread takes the last place", thread(), [run(), thread(), thread()], false],
  ["nor does a run beside threads", run(), [run(), thread(), thread()], false],
  ["one thread always fits", thread(), [run(), run(), run()], true],
  ["a large run counts for its size", run(2), [run(2)], false],
  ["one run always fits", run(9), [chat()], true],
  ["a reply has room beside a run larger than the pool", chat(), [run(9)], true],
])("%s", ([, wanted, atWork, expected]) => {
  expect(fits(wanted, atWork, budgetOf(4 * GiB))).toBe(expected);
});
