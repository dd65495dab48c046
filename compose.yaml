services:
  sparsephase:
    build: .
    ports:
      - "8050:8050"
    environment:
      # Unset, a token is made once and kept in the volume: `docker compose logs` shows the link.
      - SPARSEPHASE_TOKEN
    volumes:
      - results:/data
    cpus: 2
    mem_limit: 4g
    init: true
    restart: unless-stopped

volumes:
  results:
