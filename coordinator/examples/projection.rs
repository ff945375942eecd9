//! Simulates the scenarios on standard input, one JSON object a line, for `bench/scaling.py`.

use genequorum_coordinator::scheduler::simulation::Scenario;

fn main() -> serde_json::Result<()> {
    for scenario in serde_json::Deserializer::from_reader(std::io::stdin()).into_iter::<Scenario>()
    {
        println!("{}", serde_json::to_string(&scenario?.simulate(f64::INFINITY))?);
    }
    Ok(())
}
