// The go-retryablehttp peer. It takes the flags of job.h that apply to it, and posts.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func readFile(path string) []byte {
	content, err := os.ReadFile(path)
	check(err)
	return content
}

// The default pool keeps only a few idle connections, and the default logger prints every call.
func newClient(inFlight, attempts int) *retryablehttp.Client {
	client := retryablehttp.NewClient()
	client.Logger = nil
	client.HTTPClient.Transport = &http.Transport{MaxIdleConnsPerHost: inFlight, DisableCompression: true}
	if attempts > 1 {
		client.RetryMax = attempts - 1
		client.RetryWaitMin = time.Millisecond
	}
	return client
}

func main() {
	calls := flag.Int64("calls", 1, "calls to make")
	inFlight := flag.Int("in-flight", 1, "calls at a time")
	attempts := flag.Int("attempts", 1, "attempts for each call, if the server has faults")
	mayFail := flag.Bool("may-fail", false, "go on after a call that ran out of retries")
	bodyPath := flag.String("body", "", "file to post")
	replyPath := flag.String("reply", "", "file that every reply must equal")
	flag.Parse()
	urls, body, expected := flag.Args(), readFile(*bodyPath), readFile(*replyPath)
	client := newClient(*inFlight, *attempts)

	var started, succeeded atomic.Int64
	var workers sync.WaitGroup
	for worker := 0; worker < *inFlight; worker++ {
		workers.Add(1)
		go func() {
			defer workers.Done()
			var reply bytes.Buffer
			for call := started.Add(1); call <= *calls; call = started.Add(1) {
				response, err := client.Post(urls[int(call)%len(urls)], "application/json", body)
				if err != nil && *mayFail {
					continue
				}
				check(err)
				reply.Reset()
				_, err = reply.ReadFrom(response.Body)
				check(err)
				check(response.Body.Close())
				if response.StatusCode != 200 || !bytes.Equal(reply.Bytes(), expected) {
					log.Fatalf("wrong reply: status %d: %.200s", response.StatusCode, &reply)
				}
				succeeded.Add(1)
			}
		}()
	}
	workers.Wait()
	fmt.Printf("{\"succeeded\": %d}\n", succeeded.Load())
}
