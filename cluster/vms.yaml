# A cluster of AWS machines for `ray up`: a CPU head, and up to eight L4s. docs/operations.md has the steps.
cluster_name: sunray
max_workers: 8
idle_timeout_minutes: 2

provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: false

auth:
  ssh_user: ubuntu

docker:
  image: sunray:gpu  # Replace with the name that you pushed.
  container_name: sunray
  run_options: [--ulimit nofile=65536:65536]

head_node_type: head
available_node_types:
  head:
    resources: {sunray_cpu: 14}  # Each rasterizer or embedded reader takes one.
    node_config:
      InstanceType: m6i.4xlarge
      # Replace with your region's id of AWS's Deep Learning Base AMI, which has Docker and a driver for CUDA 13:
      #   aws ssm get-parameter --region us-west-2 --query Parameter.Value --output text \
      #     --name /aws/service/deeplearning/ami/x86_64/base-oss-nvidia-driver-gpu-ubuntu-24.04/latest/ami-id
      # Given none, Ray would take an Ubuntu 18.04 whose driver is too old for vLLM.
      ImageId: &ami ami-REPLACE-ME
      BlockDeviceMappings: &disk
        - {DeviceName: /dev/sda1, Ebs: {VolumeSize: 200}}
  gpu:
    min_workers: 0
    max_workers: 8
    resources: {}
    node_config:
      InstanceType: g6.2xlarge
      ImageId: *ami
      BlockDeviceMappings: *disk

# The image has Ray, Sunray and LibreOffice, and Ray runs inside it. Left out, these would install the latest Ray.
setup_commands: []
head_setup_commands: []
worker_setup_commands: []
