# An optional sandbox image with more in it than the default. docs/sandboxes.md says how to use it.
#
#   docker build --tag cadre-sandbox containers

# Any image of Debian 12 or newer with Node 20 or newer will do.
ARG BASE=node:24-bookworm-slim
FROM ${BASE}

RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
    # Everyday tools
    ca-certificates curl file git jq less procps ripgrep sqlite3 unzip xz-utils zip \
    # Building native code
    build-essential cmake pkg-config \
    # Python
    python-is-python3 python3 python3-dev python3-pip python3-venv \
    # A browser, and fonts for what it draws
    chromium fonts-dejavu-core fonts-liberation fonts-noto-color-emoji \
    # Documents and pictures
    imagemagick libreoffice-calc libreoffice-impress libreoffice-writer pandoc poppler-utils qpdf \
 && apt-get clean \
 && rm -rf /var/lib/apt/lists/*

# Chromium's own sandbox needs privileges that the container lacks, and Docker's /dev/shm is too small for it.
RUN echo 'export CHROMIUM_FLAGS="$CHROMIUM_FLAGS --no-sandbox --disable-dev-shm-usage"' >/etc/chromium.d/cadre

# Sandboxes run as user 1000, and some programs insist that it has a name.
RUN getent passwd 1000 >/dev/null || useradd --uid 1000 --no-create-home --home-dir /var/tmp/home agent

# A sandbox is thrown away, so pip may install for its user without a virtual environment.
ENV PIP_BREAK_SYSTEM_PACKAGES=1 \
    PATH=${PATH}:/var/tmp/home/.local/bin \
    CHROME_BIN=/usr/bin/chromium \
    PUPPETEER_EXECUTABLE_PATH=/usr/bin/chromium \
    PUPPETEER_SKIP_DOWNLOAD=1
