export const braveKey = "BSA-scripted-7c1e";

const json = (response, status: number, body: object) =>
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
const queryOf = ({ url }) => new URL(url, "http://example.com").searchParams;

/** SearXNG's `/search`, which refuses JSON unless that is turned on. */
export const searxng =
  (results: object[], { hasJson = true } = {}) =>
  (response, request) => {
    if (queryOf(request).get("format") !== "json") return response.end("<html>Results");
    if (!hasJson) return response.writeHead(403).end("Forbidden");
    const query = queryOf(request).get("q");
    return query ? json(response, 200, { query, results }) : json(response, 400, { error: "No query" });
  };

/** Brave's `/web/search`, which leaves `web` out when it finds nothing. */
export const brave = (results: object[]) => (response, request) => {
  if (request.headers["x-subscription-token"] !== braveKey || !queryOf(request).get("q"))
    return json(response, 422, { type: "ErrorResponse", error: { code: "SUBSCRIPTION_TOKEN_INVALID" } });
  return json(response, 200, { type: "search", web: results.length > 0 ? { results } : undefined });
};
