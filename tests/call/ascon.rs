//! The Ascon example against the crate `ascon-aead`, through files of vectors.

use ascon_aead::AsconAead128;
use ascon_aead::aead::{Aead, KeyInit, Payload};
use serde_json::json;

use super::{Program, check};
use crate::support::{Scratch, project_path};

const ENCRYPT: &str = "crypto_aead_encrypt 'out:{len CT}' out:8 'hex:{PT}' 'u64:{len PT}' 'hex:{AD}' \
                       'u64:{len AD}' null 'hex:{Nonce}' 'secret-hex:{Key}' --expect '0={CT}'";

fn ascon() -> Program {
    let scratch = Scratch::new();
    scratch.tool("cp", &["-R", project_path("firmware").to_str().unwrap(), "."]);
    Program { scratch, elf: "firmware/examples/ascon/ascon.c".into() }
}

fn counting(bytes: usize) -> Vec<u8> {
    (0..bytes as u8).collect()
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02X}")).collect()
}

/// Under the key and the nonce 00 01 .. 0f.
fn encrypt(msg: &[u8], aad: &[u8]) -> Vec<u8> {
    let key: [u8; 16] = counting(16).try_into().unwrap();
    AsconAead128::new(&key.into()).encrypt(&key.into(), Payload { msg, aad }).unwrap()
}

/// The records that NIST's generator for lightweight cryptography makes.
fn records() -> Vec<String> {
    let record = |index: usize| {
        let (pt, ad, key) = (counting(index / 33), counting(index % 33), hex(&counting(16)));
        let (count, ct, pt, ad) = (index + 1, hex(&encrypt(&pt, &ad)), hex(&pt), hex(&ad));
        format!("Count = {count}\nKey = {key}\nNonce = {key}\nPT = {pt}\nAD = {ad}\nCT = {ct}\n")
    };
    (0..33 * 33).map(record).collect()
}

#[test]
fn all_known_answers_pass_and_a_wrong_one_is_named() {
    let (program, mut records) = (ascon(), records());
    program.scratch.write("kat.txt", records.join("\n").replace('\n', "\r\n"));
    let report = program.is_clean(&format!(
        "{ENCRYPT} --vectors kat.txt --expect '1=u64:{{len CT}}' --expect return=0"
    ));
    assert_eq!(report["call"]["runs"], 1089);
    assert_eq!(check(&report, "constant-time")["passed"], true);

    for index in [700, 900] {
        records[index] = records[index].replace("AD = 00", "AD = 01");
    }
    program.scratch.write("kat.txt", records.join("\n"));
    let report = program.report(&format!("{ENCRYPT} --vectors kat.txt"), 1);
    assert_eq!(report["call"]["record"], "record 701 (Count = 701, line 4901)");
    assert_eq!(report["call"]["failure"]["failing_records"], 2);
    assert_eq!(program.repeat(&report).expect(1).json()["call"]["runs"], 1);
}

#[test]
fn the_example_ships_the_crates_answers() {
    let all = records().join("\n").replace(" \n", "\n");
    let shipped = std::fs::read_to_string(project_path("firmware/examples/ascon/kat.txt")).unwrap();
    let shipped: Vec<_> = shipped.split("\n\n").skip(1).collect();
    assert_eq!(shipped.len(), 16);
    assert!(shipped.iter().all(|record| all.contains(record)));
}

#[test]
fn forgeries_in_a_wycheproof_file_must_be_rejected_in_constant_time() {
    let (program, key) = (ascon(), hex(&counting(16)));
    let test = |id: usize, flipped: Option<usize>, result: &str| {
        let mut sealed = encrypt(&counting(20), &[]);
        flipped.iter().for_each(|&at| sealed[at] ^= 1);
        let (ct, tag) = (hex(&sealed[..20]), hex(&sealed[20..]));
        json!({ "tcId": id, "comment": "a tag", "key": key, "iv": key, "aad": "", "msg": hex(&counting(20)),
                "ct": ct, "tag": tag, "result": result, "flags": [] })
    };
    let run = |tests: Vec<_>, status| {
        program.scratch.write(
            "w.json",
            json!({ "testGroups": [{ "tagSize": 128, "tests": tests }] }).to_string(),
        );
        let call = "crypto_aead_decrypt 'out:{len ct}' out:8 null 'hex:{ct}{tag}' 'u64:{len ct + tagSize / 8}' 'hex:{aad}' \
                    'u64:{len aad}' 'hex:{iv}' 'secret-hex:{key}' --expect '0={msg}' --expect return=0 --vectors w.json";
        program.report(call, status)
    };
    let forged = [
        test(2, Some(20), "invalid"),
        test(3, Some(35), "invalid"),
        test(4, Some(0), "acceptable"),
    ];
    assert_eq!(run([&[test(1, None, "valid")], &forged[..]].concat(), 0)["call"]["runs"], 4);
    let report = run(vec![test(1, None, "valid"), test(7, None, "invalid")], 1);
    assert_eq!(report["call"]["record"], "record 2 (tcId 7, a tag)");
    assert_eq!(check(&report, "result")["findings"][0]["kind"], "accepted-invalid");
    run(vec![test(1, Some(21), "valid")], 1);
}
