import { expect, test } from "vitest";
import { piecesOf } from "../../src/connections/web/decoding.ts";
import { convertHtml } from "../../src/connections/web/html.ts";
import { parseRobots } from "../../src/connections/web/robots.ts";
import { webLimits } from "../../src/protocol/web.ts";

const convert = (html: string | Buffer, type?: string) =>
  convertHtml(piecesOf(Buffer.from(html), type), new URL("https://example.com/docs/intro"));

test("a page becomes Markdown, with its content first and every address whole", async () => {
  const page = await convert(`<!doctype html><title> Rye &amp;\n spelt </title><style>p { color: red }</style>
    <nav><a href="/">Home</a> <a href="#top">Top</a> <svg><title>Logo</title></svg></nav>
    <main><h1>Bread <a href="#bread"></a></h1>
    <p>Mix <b>flour </b>and <a href="../water_(cold)?a=1&amp;b=2#x"><i>water</i></a>,<br>then <code>wait</code>.<script>if (a < b) go()</script>
    <ol start="3"><li><p>Knead<ul><li>Gently</ul><li>Bake</ol>
    <blockquote><p>One<p>Two</blockquote>
    <pre><code class="language-js">if (hot) {\n  <span>eat</span>(&quot;it&quot;);\n}\n</code></pre>
    <table><tr><th>Loaf<th>Price<tr><td><p>Rye | dark</p><td>4<tr><td colspan=2>Sold out</table>
    <a href="cards"><h3>A card</h3><p>with words</p></a>
    <p><img src="loaf.png" alt="A loaf"><img src="dot.png"> <a href="javascript:go()">Go</a></main>
    <footer>Open daily</footer>`);
  expect(page.title).toBe("Rye & spelt");
  expect(page.text.split("\n")).toEqual([
    "# Bread",
    "",
    "Mix **flour** and [*water*](https://example.com/water_%28cold%29?a=1&b=2#x),",
    "then `wait`.",
    "",
    "3. Knead",
    "   - Gently",
    "4. Bake",
    "",
    "> One",
    ">",
    "> Two",
    "",
    ...["```js", "if (hot) {", '  eat("it");', "}", "```"],
    "",
    ...["| Loaf | Price |", "| --- | --- |", "| Rye \\| dark | 4 |", "| Sold out | |"],
    "",
    "[A card with words](https://example.com/docs/cards)",
    "",
    "![A loaf](https://example.com/docs/loaf.png) Go",
  ]);
  expect(page.around).toBe("[Home](https://example.com/) Top\n\nOpen daily");
  expect(page.links).toHaveLength(3);
  expect((await convert('<base href="//example.org/a/"><a href="b">B</a>')).text).toBe("[B](https://example.org/a/b)");
});

test("a page reads the same however it is encoded", async () => {
  const western = Buffer.from("<p>caf\xe9 \x80", "latin1");
  const russian = Buffer.from([0xf5, 0xeb, 0xe5, 0xe1]);
  const cases = [
    ["café €", Buffer.from("\ufeff<p>café\r\n€"), "text/html; charset=iso-8859-1"],
    ["café €", Buffer.from("\ufeff<p>café €", "utf16le")],
    ["café €", Buffer.from(`<!--${"-".repeat(16_367)} --><p>café €`), "text/html; charset=nonsense"],
    ["café €", western],
    ["хлеб", russian, 'text/html; charset="Windows-1251"'],
    ["хлеб", Buffer.concat([Buffer.from('<meta charset="windows-1251">'), russian])],
  ];
  for (const [text, bytes, type] of cases) expect((await convert(bytes, type)).text).toBe(text);
});

test("a page that is too deep, or multiplies itself, is cut off with what came before", async () => {
  const base = `<base href="/${"a".repeat(1900)}/">`;
  for (const rest of [
    "<div>".repeat(900_000),
    base + "<a href=b>c</a>".repeat(300_000),
    base + "<a href=b></a>".repeat(300_000),
    `<pre>${"x\n".repeat(2e6)}`,
  ]) {
    const { text, isCut } = await convert(`<p>Start</p>${rest}`);
    expect([text.slice(0, 5), isCut, text.length < 2 * webLimits.page.chars]).toEqual(["Start", true, true]);
  }
  expect((await convert(`<img alt="${"a ".repeat(1e5)}">`)).text.length).toBeLessThan(5000);
});

test("robots.txt is obeyed by its longest rule, in the group that names Cadre", () => {
  const allowed = (text: string) => {
    const paths = ["/", "/a", "/a/open", "/b.pdf", "/b.pdf?x", "/é"];
    return paths.filter((path) => parseRobots(text).allows(new URL(path, "https://example.com")));
  };
  const general = "User-agent: *\nDisallow: /a # why\nAllow: /a/open\nDisallow: /*.pdf$\nDisallow: /é\nDisallow:\n";
  expect(allowed(general)).toEqual(["/", "/a/open", "/b.pdf?x"]);
  expect(allowed(`${general}\nUser-agent: other\nuser-agent: CADRE\ndisallow: /\nallow: /$`)).toEqual(["/"]);
  expect(allowed("User-agent: other\nDisallow: /")).toHaveLength(6);
});
