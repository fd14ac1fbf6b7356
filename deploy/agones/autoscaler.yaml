# Keeps one lobby Ready beyond those that have players.
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: lobbyring
spec:
  fleetName: lobbyring
  policy:
    type: Buffer
    buffer:
      bufferSize: 1
      minReplicas: 1
      maxReplicas: 10
  sync:
    type: FixedInterval
    fixedInterval:
      seconds: 5
