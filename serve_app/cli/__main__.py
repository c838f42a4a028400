from serve_app.cli.commands import main

main()
