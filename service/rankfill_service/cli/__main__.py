from rankfill_service.cli.commands import app

if __name__ == "__main__":
    app(prog_name="rankfill")
