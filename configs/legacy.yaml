# The default application on the port of the legacy Surya server.
http_options:
  host: 127.0.0.1
  port: 5002

applications:
  - name: ocr
    import_path: serve_app:build
    args:
      engine: auto
      legacy_file_field: file  # Name your clients' field here if it is not file, image or image_base64.
