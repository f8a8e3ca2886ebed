const style = `
  :root { color-scheme: light dark; font: 14.5px/1.6 system-ui, sans-serif; }
  body { display: grid; place-items: center; min-height: 100dvh; margin: 0; background: #fff; color: #1b1b21; }
  main { max-width: 22rem; padding: 1.5rem; text-align: center; }
  h1 { margin: 0; font-size: 17px; font-weight: 600; }
  p { margin: 6px 0 20px; color: #62626e; text-wrap: balance; }
  a { display: inline-block; padding: 5px 12px; border-radius: 8px; background: #4f55d6; color: #fff; font-weight: 500; text-decoration: none; }
  @media (prefers-color-scheme: dark) {
    body { background: #141417; color: #ececf1; }
    p { color: #9d9daa; }
    a { background: #969cfa; color: #121225; }
  }`;

/** A page that needs nothing from the hub, so that the worker has nothing to cache. */
export function offlinePage(): Response {
  const nonce = crypto.randomUUID();
  const html = `<!doctype html>
    <html lang="en">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <title>Cadre</title>
      <style nonce="${nonce}">${style}</style>
      <main>
        <h1>Cadre cannot be reached</h1>
        <p>Check that it is running and that this device is online.</p>
        <a href="">Try again</a>
      </main>
    </html>`;
  return new Response(html, {
    status: 503,
    headers: {
      "content-type": "text/html; charset=utf-8",
      "content-security-policy": `default-src 'none'; style-src 'nonce-${nonce}'; frame-ancestors 'none'`,
    },
  });
}
