# Build the image "cmdbridge" first (make bridge-image). Then, in this folder:
#
#   export BRIDGE_TOKEN=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')
#   docker compose run --rm caller
services:
  app:
    image: cmdbridge-example:${STAGE:-bridge}
    build:
      context: .
      target: ${STAGE:-bridge} # or under-tini, or under-s6
    environment:
      BRIDGE_TOKEN: ${BRIDGE_TOKEN:?set it to a long random string}
    volumes:
      - ./project:/app
      - ./commands.json:/bridge/commands.json:ro
      - bridge-logs:/bridge/logs
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  # Stands for the agent's container, which needs only the network, the URL and the token.
  caller:
    image: cmdbridge
    command: [call, run_tests]
    environment:
      BRIDGE_URL: http://app:7357/mcp
      BRIDGE_TOKEN: ${BRIDGE_TOKEN}
    depends_on:
      app:
        condition: service_healthy

volumes:
  bridge-logs:
