# A team's search server with Valkey. docs/serving.md explains it.
services:
  webseek:
    build: .
    # command: ["--upstream", "http://litellm:4000"]
    ports: ["127.0.0.1:7335:7335"] # put TLS in front before you open it to the network
    environment:
      WEBSEEK_TOKENS: ${WEBSEEK_TOKENS:?Set WEBSEEK_TOKENS to NAME:TOKEN pairs}
      WEBSEEK_STORE: redis://valkey
      # Providers' keys are passed on from your shell. Add the ones that you use.
      BRAVE_API_KEY:
      TAVILY_API_KEY:
      EXA_API_KEY:
    volumes: ["webseek:/data"]
    depends_on: [valkey]
    restart: unless-stopped

  valkey:
    image: valkey/valkey:8
    command: ["valkey-server", "--appendonly", "yes"] # the month's counts survive a restart
    volumes: ["valkey:/data"]
    restart: unless-stopped

volumes:
  webseek:
  valkey:
