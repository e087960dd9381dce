//! Serves many clients from one tokio thread. Each sends numbers, and gets back their squares.
//!
//! The connections are pipes in memory. `serve` takes a `TcpStream` just as well.

use std::error::Error;
use std::time::{Duration, Instant};

use polykern::{Device, Grid, Kernel, Source, args};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::task::JoinSet;
use tokio::time::timeout;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const SQUARE: &str = "KERNEL void square(GLOBAL uint* x, uint n) {
    uint i = get_global_id(0);
    if (i < n) x[i] *= x[i];
}";

/// Nothing here holds the thread up, and a request that is given up on leaves nothing behind.
async fn squares(square: &Kernel, numbers: &[u32]) -> polykern::Result<Vec<u32>> {
    let queue = square.device().queue();
    let x = queue.upload(numbers)?;
    queue.run(square, Grid::cover(x.len()), args![&x, x.len() as u32])?;
    queue.download_async(&x).await
}

async fn serve(square: Kernel, connection: impl AsyncRead + AsyncWrite) -> Result<()> {
    let (requests, mut replies) = tokio::io::split(connection);
    let mut requests = BufReader::new(requests).lines();
    while let Some(request) = requests.next_line().await? {
        let numbers: std::result::Result<Vec<_>, _> = request.split(' ').map(str::parse).collect();
        let reply = match timeout(Duration::from_secs(60), squares(&square, &numbers?)).await {
            Ok(squares) => format!("{:?}\n", squares?),
            Err(_) => "busy\n".to_owned(),
        };
        replies.write_all(reply.as_bytes()).await?;
    }
    Ok(())
}

async fn ask(number: u32, mut connection: impl AsyncRead + AsyncWrite + Unpin) -> Result<()> {
    connection.write_all(format!("3 {number}\n").as_bytes()).await?;
    let reply = BufReader::new(connection).lines().next_line().await?;
    assert_eq!(reply, Some(format!("[9, {}]", number * number)));
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    const CLIENTS: u32 = 10_000;

    let device = Device::best()?;
    let square = device.compile(&Source::portable("square.pk", SQUARE))?.kernel("square")?;
    // Compiles its safe form now, and not at the first request.
    square.safety()?;

    let (mut tasks, start) = (JoinSet::new(), Instant::now());
    for number in 0..CLIENTS {
        let (client, server) = tokio::io::duplex(64);
        tasks.spawn(ask(number, client));
        tasks.spawn(serve(square.clone(), server));
    }
    tasks.join_all().await.into_iter().collect::<Result<()>>()?;
    println!("{device}: served {CLIENTS} clients at once in {:.0?}", start.elapsed());
    Ok(())
}

#[test]
fn every_client_is_served() -> Result<()> {
    main()
}
