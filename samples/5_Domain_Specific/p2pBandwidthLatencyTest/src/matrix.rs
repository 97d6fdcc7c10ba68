//! A value for each two GPUs, in the SDK's layout.

use sdk::{Attribute, Gpu, Result, Sample, peer};
use serde_json::Value;

pub struct Matrix<T> {
    /// Each row's and each column's device.
    indices: Vec<u32>,
    rows: Vec<Vec<T>>,
}

impl<T> Matrix<T> {
    pub fn of(gpus: &[Gpu], mut value: impl FnMut([usize; 2]) -> Result<T>) -> Result<Self> {
        let row = |i| (0..gpus.len()).map(|j| value([i, j])).collect();
        let rows = (0..gpus.len()).map(row).collect::<Result<_>>()?;
        Ok(Self { indices: gpus.iter().map(|gpu| gpu.info().index).collect(), rows })
    }

    /// Prints a `number` of each value, and returns those as JSON.
    pub fn print(&self, corner: &str, number: impl Fn(&T) -> f64) -> Value {
        println!(
            "   {corner}{}",
            String::from_iter(self.indices.iter().map(|it| format!("{it:6} ")))
        );
        let numbers =
            Vec::from_iter(self.rows.iter().map(|row| Vec::from_iter(row.iter().map(&number))));
        for (index, row) in self.indices.iter().zip(&numbers) {
            println!("{index:6} {}", String::from_iter(row.iter().map(|it| format!("{it:6.2} "))));
        }
        numbers.into()
    }
}

/// Says which devices there are, and which can access which.
pub fn print_connectivity(gpus: &[Gpu], sample: &mut Sample) -> Result {
    for info in gpus.iter().map(Gpu::info) {
        let bus = info.attribute(Attribute::CU_DEVICE_ATTRIBUTE_PCI_BUS_ID)?;
        let device = info.attribute(Attribute::CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID)?;
        let domain = info.attribute(Attribute::CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID)?;
        println!(
            "Device: {}, {}, pciBusID: {bus:x}, pciDeviceID: {device:x}, pciDomainID:{domain:x}",
            info.index, info.name
        );
    }
    let Matrix { indices, rows } = Matrix::of(gpus, |[i, j]| {
        Ok(i == j || peer::link(gpus[i].info(), gpus[j].info())?.can_access)
    })?;
    for (from, row) in indices.iter().zip(&rows) {
        for (to, &can) in indices.iter().zip(row).filter(|(to, _)| *to != from) {
            println!(
                "Device={from} {} Access Peer Device={to}",
                if can { "CAN" } else { "CANNOT" }
            );
        }
    }
    println!("\nA pair without access copies through the host, whether P2P is enabled or not.\n");
    println!(
        "P2P Connectivity Matrix\n     D\\D{}",
        String::from_iter(indices.iter().map(|it| format!("{it:6}")))
    );
    for (index, row) in indices.iter().zip(&rows) {
        println!(
            "{index:6}\t{}",
            String::from_iter(row.iter().map(|&can| format!("{:6}", u8::from(can))))
        );
    }
    sample.detail("devices", indices);
    sample.detail("connectivity", rows);
    Ok(())
}
