# Required: an image built from the project's Dockerfile, with its tag.
image: ""
imagePullSecrets: []

# Required: addresses as in spark.eventLog.dir. For a path, add its volume below.
logDirs: []

# More than one needs ledger.postgres. Any of them then answers any address.
replicas: 1

# The ledger keeps each application after its log is gone, so it cannot be made again from the logs.
ledger:
  # For how long after its last event an application stays, once its log is gone.
  keep: 400d
  # By default it is an SQLite file on this volume, which must be a disk: SQLite is not safe on NFS.
  # `helm uninstall` leaves the claim.
  volume:
    size: 20Gi
    # Empty for the cluster's default.
    storageClass: ""
    # A claim of your own, in place of the chart's.
    existingClaim: ""
  # With a Secret that holds a postgres:// address, the ledger is in that database and no volume is made.
  postgres:
    secretName: ""
    secretKey: uri

auth:
  # proxy: a proxy names the user in headers. none: whoever reaches the service sees every log.
  mode: proxy
  # Required with proxy: the proxy's addresses or ranges. Whoever connects from them can claim to be anyone,
  # so with a range that other pods share, set networkPolicy.from too.
  trustedProxies: []
  admins: []
  adminGroups: []

# If not empty, only these peers may connect, as in a NetworkPolicy's `from`. Include Prometheus.
# It does not limit where the pods connect, so they still reach the log storage and the database.
networkPolicy:
  from: []

basePath: ""

# The store is a cache on a volume that goes with its pod.
store:
  maxSize: 10Gi
  # Kubernetes evicts a pod that outgrows this. Leave room for replays in progress.
  volumeSize: 20Gi

# Further flags, and variables such as the storage's credentials.
args: []
env: []
envFrom: []
volumes: []
volumeMounts: []

serviceAccount:
  # For a cloud identity, such as eks.amazonaws.com/role-arn or iam.gke.io/gcp-service-account.
  annotations: {}

service:
  port: 18080

podLabels: {}
podAnnotations:
  prometheus.io/scrape: "true"
  prometheus.io/port: "18080"
  prometheus.io/path: /metrics

# Spark writes local logs with mode 660: add its group to supplementalGroups to read them from a volume.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  # This lets historyd write to the ledger's volume. Kubernetes also gives this group the files of other volumes that
  # support it, so mark a claim with logs readOnly under `volumes`.
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile:
    type: RuntimeDefault

resources:
  requests:
    cpu: 250m
    memory: 512Mi
  # Go's collector is told of this limit, unless env has GOMEMLIMIT.
  limits:
    memory: 2Gi

# How long a start may take before the pod is restarted. It answers nothing while the ledger's schema is migrated.
startupSeconds: 1800

# How long a stopping pod goes on serving, so that proxies learn of the stop first. It needs Kubernetes 1.30.
stopDelaySeconds: 10

nodeSelector: {}
tolerations: []
affinity: {}
