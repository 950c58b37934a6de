use pipeline::circuit::facts::Citation;
use pipeline::files::Files;
use pipeline::knowledge::datasheet::{self, Datasheet, pages_for, quote_is_on_page};

use crate::support;

/// A PDF with one line of text on each page. A page that starts with `!` names a font that does not exist.
fn pdf(pages: &[&str]) -> Vec<u8> {
    let kids: Vec<_> = (0..pages.len()).map(|at| format!("{} 0 R", 4 + 2 * at)).collect();
    let mut objects = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        format!("<< /Type /Pages /Kids [{}] /Count {} >>", kids.join(" "), pages.len()),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>".to_owned(),
    ];
    for text in pages {
        let content =
            format!("BT /{} 10 Tf 20 700 Td ({text}) Tj ET", if text.starts_with('!') { "Nope" } else { "F" });
        let page = "/Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources << /Font << /F 3 0 R >> >>";
        objects.push(format!("<< {page} /Contents {} 0 R >>", objects.len() + 2));
        objects.push(format!("<< /Length {} >>\nstream\n{content}\nendstream", content.len()));
    }
    let (mut file, size) = ("%PDF-1.4\n".to_owned(), objects.len() + 1);
    let mut table = format!("xref\n0 {size}\n0000000000 65535 f \n");
    for (number, object) in (1..).zip(objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    format!("{file}{table}trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{}\n%%EOF\n", file.len()).into_bytes()
}

const PAGES: [&str; 4] = [
    "AP2112 600 mA regulator",
    "Tape and reel drawings",
    "!A page that cannot be read",
    "Electrical characteristics: quiescent current 55 uA",
];

#[test]
fn pdfs_become_pages_and_bad_ones_warnings() {
    let mut files = Files::default();
    files.insert("datasheets/regulator.PDF", pdf(&PAGES));
    files.insert("cut.pdf", &pdf(&PAGES)[..200]);
    files.insert("empty.pdf", "");
    files.insert("scan.pdf", pdf(&[""]));
    files.insert("brief.md", "not a datasheet");
    let folder = support::folder_with(&files);
    std::fs::File::create(folder.path().join("huge.pdf")).unwrap().set_len(datasheet::MAX_BYTES + 1).unwrap();

    let (sheets, warnings) = datasheet::read_folder(folder.path());
    assert_eq!(
        sheets,
        [Datasheet { file: "regulator.PDF".into(), pages: [PAGES[0], PAGES[1], "", PAGES[3]].map(Into::into).into() }]
    );
    let subjects: Vec<_> = warnings.iter().map(|warning| warning.subject.as_deref().unwrap()).collect();
    assert_eq!(subjects, ["cut.pdf", "empty.pdf", "huge.pdf", "scan.pdf"]);
    assert!(warnings[2].message.contains("limit") && warnings[3].message.contains("no text"));
}

#[test]
fn the_pages_with_facts_are_picked_within_the_budget() {
    let sheets = [Datasheet { file: "a.pdf".into(), pages: PAGES.map(Into::into).into() }];
    let numbers = |part, budget| pages_for(&sheets, part, budget).iter().map(|page| page.number).collect::<Vec<_>>();
    assert_eq!(numbers("Regulator_Linear:AP2112K-3.3", 1000), [1, 4]);
    assert_eq!(numbers("AP2112K-3.3TRG1", 30), [1]);
    for other in ["Regulator_Linear:AP211", "Regulator_Linear:AP2127K-3.3", "Device:R"] {
        assert_eq!(numbers(other, 1000), [0; 0], "{other}");
    }
}

#[test]
fn a_quote_must_be_on_its_page() {
    let page =
        "The ampli\u{fb01}er draws 55 \u{3bc}A quies-\ncent from \u{2212}0.3 V to 5.5 V.\nVIN 2 6 V, 10 k\u{2126}";
    let sheets = [Datasheet { file: "a.pdf".into(), pages: vec!["Title page".into(), page.into()] }];
    let found = |file: &str, page, quote: &str| {
        quote_is_on_page(&sheets, &Citation { file: file.into(), page, quote: quote.into() })
    };
    for quote in ["the amplifier draws 55uA quiescent", "from -0.3 V to 5.5 V", "VIN  2  6 V, 10 kΩ"] {
        assert!(found("a.pdf", 2, quote), "{quote}");
        assert!(
            !found("a.pdf", 1, quote)
                && !found("a.pdf", 0, quote)
                && !found("a.pdf", 9, quote)
                && !found("b.pdf", 2, quote)
        );
    }
    for quote in ["draws 55 mA", "from 0.3 V to", "-0.3 V to 5", "5 uA quiescent", "VIN 26 V", "V", ""] {
        assert!(!found("a.pdf", 2, quote), "{quote}");
    }
}
