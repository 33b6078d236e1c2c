# Add this file to compose.yaml to give Longwatch an NVIDIA GPU.
services:
  longwatch:
    environment:
      LONGWATCH_DEVICE: cuda  # a missing GPU is then an error, where auto would use the CPU
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
