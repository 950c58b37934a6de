mod datasheet;
mod reference;

use pipeline::assets::Assets;
use pipeline::knowledge::{Knowledge, Topic};

use crate::catalog::catalog;

async fn knowledge() -> Knowledge {
    Knowledge::new(&catalog().await, &Assets::default()).unwrap()
}

#[tokio::test]
async fn the_guides_example_passes_every_check() {
    let knowledge = knowledge().await;
    let example = knowledge.guide().split("```python\n").nth(1).unwrap().split("```").next().unwrap();
    assert_eq!(reference::complaints(example).await, Vec::<String>::new());
}

#[tokio::test]
async fn a_search_reaches_the_guide_the_api_the_references_and_symbols() {
    let knowledge = knowledge().await;
    for (query, topic, title, says) in [
        ("looking up pins by name", Topic::Guide, "Looking up pins", "GPIO26/ADC0"),
        ("Net.fetch", Topic::Api, "Net.fetch", "def fetch(cls, name"),
        ("Bus insert", Topic::Api, "Bus.insert", "def insert(self"),
        ("RS-485 termination", Topic::Reference, "rs485_transceiver", "@subcircuit"),
        ("pins of AP2112K-3.3TRG1", Topic::Symbol, "Regulator_Linear:AP2112K-3.3", "5 VOUT power_out"),
        ("Device:LED polarity", Topic::Symbol, "Device:LED", "1 K passive"),
    ] {
        let found = knowledge.search(query, 3).unwrap();
        let best = &found[0];
        assert!(best.topic == topic && best.title.starts_with(title) && best.text.contains(says), "{query}: {best}");
    }
    assert_eq!(knowledge.search("zzzqqq", 3).unwrap(), []);
}
