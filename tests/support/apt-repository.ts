import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { posix } from "node:path";
import { docker, sandboxImage } from "./parts.ts";

const controlOf = (name: string) =>
  `Package: ${name}\nVersion: 1\nArchitecture: all\nMaintainer: Tests <tests@localhost>\nDescription: Says its name\n`;

/** Built by the image's own dpkg. Like many real packages, it gives a folder to another user as it is installed. */
function buildPackage(name: string): Buffer {
  const script = `
    mkdir -p /tmp/p/DEBIAN /tmp/p/usr/bin; cd /tmp/p; cat > DEBIAN/control
    printf '#!/bin/sh\\necho I am ${name}\\n' > usr/bin/${name}
    printf '#!/bin/sh\\ninstall -d -o nobody /var/lib/${name}\\n' > DEBIAN/postinst
    chmod 755 usr/bin/* DEBIAN DEBIAN/postinst; dpkg-deb --build . /tmp/p.deb >&2; cat /tmp/p.deb`;
  const args = ["run", "--rm", "-i", "--network=none", sandboxImage, "sh", "-ec", script];
  return execFileSync("docker", args, { input: controlOf(name), stdio: "pipe" });
}

/** A Debian repository on loopback, and an image whose apt knows no other. */
export async function startAptRepository(names: string[]) {
  const files = new Map<string, Buffer | string>(names.map((name) => [`/${name}.deb`, buildPackage(name)]));
  const index = names
    .map((name) => {
      const deb = files.get(`/${name}.deb`);
      return `${controlOf(name)}Filename: ${name}.deb\nSize: ${deb.length}\nSHA256: ${hash("sha256", deb)}\n`;
    })
    .join("\n");
  files.set("/Packages", index);
  files.set(
    "/Release",
    `Date: Sat, 01 Jan 2000 00:00:00 UTC\nSHA256:\n ${hash("sha256", index)} ${index.length} Packages\n`,
  );

  const downloads: string[] = [];
  const server = createServer(({ url }, response) => {
    const path = posix.normalize(url);
    if (path.endsWith(".deb")) downloads.push(path.slice(1, -4));
    response.statusCode = files.has(path) ? 200 : 404;
    response.end(files.get(path));
  });
  // Programs skip the proxy for 127.0.0.1, and a real mirror is reached through it. Only Linux has another address.
  const address = process.platform === "linux" ? "127.0.0.2" : "127.0.0.1";
  await once(server.listen(0, address), "listening");
  const host = `${address}:${server.address().port}`;

  const image = `cadre-apt-test:${crypto.randomUUID()}`;
  const sources = `rm -f /etc/apt/sources.list.d/* /etc/apt/apt.conf.d/*prox*; echo 'deb [trusted=yes] http://${host} ./' > /etc/apt/sources.list`;
  const container = docker("create", "--network=none", sandboxImage, "sh", "-c", sources);
  docker("start", "--attach", container);
  docker("commit", container, image);
  docker("rm", container);

  return {
    host,
    image,
    downloads,
    /** It answers nothing from now on. Resolves at the next request. */
    hang: () => once(server.removeAllListeners("request"), "request"),
    stop() {
      server.close().closeAllConnections();
      docker("rmi", "--force", image);
    },
  };
}
