# A DDNet server under lobbyring. For another game, change the last stage's package and the Fleet's arguments.
# From the root of a checkout: docker build -f deploy/agones/Dockerfile -t REGISTRY/lobbyring-ddnet:1 .

FROM node:24-bookworm-slim AS build
WORKDIR /opt/lobbyring
COPY package.json package-lock.json ./
RUN npm ci --include=dev --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:24-bookworm-slim
RUN apt-get update \
  && apt-get install -y --no-install-recommends tini ddnet-server \
  && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/lobbyring /opt/lobbyring
ENV PATH=$PATH:/usr/games
# The base image's "node" account. Kubernetes needs a number to see that it is not root.
USER 1000:1000
WORKDIR /home/node
# tini reaps the game's orphans, and passes SIGTERM to the supervisor alone, which drains.
ENTRYPOINT ["tini", "--", "node", "/opt/lobbyring/bin/lobbyring.js"]
