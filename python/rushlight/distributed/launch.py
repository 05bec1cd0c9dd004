"""The older launcher, which passes `--local-rank` to the script unless given `--use-env`."""

from rushlight.distributed import run

if __name__ == "__main__":
    parser = run.get_args_parser()
    parser.add_argument("--use-env", "--use_env", action="store_true")
    run.main(parser=parser)
