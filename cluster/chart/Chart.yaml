apiVersion: v2
name: sunray
description: An OCR service on Ray Serve. It needs KubeRay 1.5.1 or later.
version: 0.1.0
