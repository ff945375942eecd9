use clap::Parser;
use genequorum::commands::Cli;

fn main() {
    if let Err(failure) = Cli::parse().run() {
        failure.exit();
    }
}
