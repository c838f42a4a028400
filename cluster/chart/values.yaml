# The name under which you pushed the image of cluster/Dockerfile.
image: sunray:gpu
imagePullSecrets: []  # Such as [{name: registry}].

# The GPU, by Ray's name for it: T4, L4, A10G, L40S, A100, H100. With `none`, PP-OCR reads on CPUs alone.
card: L4
# A model's name on Hugging Face. If empty, Surya OCR 2.
model: ""
# The readers. With a card, each has a GPU pod of its own.
replicas: {min: 0, max: 8}

keys:
  # A Secret that you make. It holds the service's key as `api-key`, and each named key as `api-key-NAME`.
  # It may also hold `store-secret` and `webhook-secret`, for SUNRAY_STORE_SECRET and SUNRAY_WEBHOOK_SECRET.
  secret: sunray
  named: {}  # With their limits, such as {legal: {max_jobs: 100}, search: {}}.

# Jobs and their results. Two Ray clusters use them during an upgrade, so the class must offer ReadWriteMany.
store:
  url: ""  # A bucket, such as s3://BUCKET/sunray, in place of the volume.
  size: 100Gi
  storageClass: ""
# The model and its compiled kernels, which all GPU pods share. This class must offer ReadWriteMany too.
weights:
  size: 20Gi
  storageClass: ""
# Many drivers leave a shared volume to root. So each pod first gives it to Sunray's user, in a container that runs
# as root. Turn this off where root is forbidden, and set the owner to 10001 in the storage class.
chownVolumes: true

ingress:
  host: ""  # If empty, there is no Ingress.
  className: ""
  tlsSecret: ""  # If empty, RELEASE-tls.
  annotations:  # By default, NGINX refuses a file over 1 MB and gives up on an answer after a minute.
    nginx.ingress.kubernetes.io/proxy-body-size: "0"
    nginx.ingress.kubernetes.io/proxy-read-timeout: "3600"
    nginx.ingress.kubernetes.io/proxy-request-buffering: "off"

# A PodMonitor and the rules of alerts.yaml, for the Prometheus Operator.
# With this, the pods' metrics port answers without Ray's token, which would also let Prometheus run code.
monitoring:
  enabled: false
  labels: {}  # Those by which your Prometheus selects both, such as {release: prometheus}.

# Any other setting of docs/settings.md, such as {max_upload_mb: 200}.
settings: {}
# For every pod, as Kubernetes spells them: a bucket's credentials, or HF_TOKEN.
env: []
envFrom: []
serviceAccountName: ""

pods:
  head:
    resources:
      limits: {cpu: "6", memory: 24Gi}
    nodeSelector: {}
    tolerations: []
  gpu:
    resources:
      limits: {cpu: "4", memory: 24Gi}  # The chart adds the cards.
    nodeSelector: {}  # If your cluster has several kinds of card, select the nodes that have yours.
    tolerations:
      - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
  cpu:
    max: null  # If null, enough for the rasterizers and embedded readers of `replicas.max`.
    resources:
      limits: {cpu: "4", memory: 16Gi}
    nodeSelector: {}
    tolerations: []
