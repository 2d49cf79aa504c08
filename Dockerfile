# The GitHub App. It only parses, so the image needs neither Python nor git.
FROM node:22-slim

WORKDIR /opt/dgr-hook
COPY package.json package-lock.json ./
COPY services/package.json services/package-lock.json services/
RUN npm ci --omit=dev --ignore-scripts --no-audit --no-fund \
  && npm ci --prefix services --ignore-scripts --no-audit --no-fund \
  && npm cache clean --force
COPY . .

USER node
ENV NODE_ENV=production HOST=0.0.0.0 PORT=3000
# The first run bundles the sources into the cache.
RUN node bin/dgr-hook.js --version
EXPOSE 3000
HEALTHCHECK CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT}/health`).then((r) => process.exit(r.ok ? 0 : 1))"]
CMD ["node", "bin/dgr-hook.js", "app"]
